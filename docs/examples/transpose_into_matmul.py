import anf


@anf.pattern("MatMul")
def transpose_into_matmul(node: anf.Node, rw: anf.Rewriter) -> None:
    """Read a transposed operand through MatMul's flag."""
    for index, flag in enumerate(["transpose_a", "transpose_b"]):
        operand = node.inputs[index]
        if operand.op == "Transpose" and operand.options["perm"] == (1, 0):
            rw.set_options(node, **{flag: not node.options[flag]})
            args = [*node.args[:index], operand.inputs[0], *node.args[index + 1 :]]
            rw.retarget(node, node.callee, args)
