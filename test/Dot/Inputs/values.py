"""Writes a dump whose graph applies one operator to a constant of each class."""

VALUES = [
    ["PrimitivePy", "Probe", "instance name: p<br/>", "stride (1, 2)<br/>format NCHW<br/>on true"],
    ["Int32Imm", "-7"],
    ["FP32Imm", "0.5"],
    ["BoolImm", "false"],
    ["StringImm", "x > 0<br/>so"],
    ["None", "None"],
    ["UMonad", "U"],
    ["Float", "Float16"],
    ["ValueTuple", "(1<br/>[2.5<br/>None]<br/>())"],
    ["Tensor", "Tensor(shape=[2<br/>1]<br/>dtype=Int32<br/>value=\n[[1]\n [2]])"],
    ["Symbol", "「lambda」"],
    ["Tensor", "Tensor(shape=[99]<br/>dtype=Float32<br/>value=[...])"],
    ["Tensor", "Tensor(shape=[99]<br/>dtype=Float32<br/>value=[...])"],
]


def table(cells, colour):
    rows = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells)
    return f"[shape=plaintext,label=<<table bgcolor='{colour}'>{rows}</table>>,]"


print('digraph mindspore {\nsubgraph cluster_0x1{\nlabel="f[managed]"')
print("node0xa_0" + table([0, 1, "CNode(end)"], "cornsilk"))
print("node0xb_0" + table([*range(len(VALUES) + 1), "CNode(probe)"], "cornsilk"))
print("node0xc_0" + table(["Primitive", "Return"], "lavender"))
for i, cells in enumerate(VALUES):
    print(f"node0xd{i}_{i}" + table(cells, "lavender"))
print('node0xe_0[shape=octagon,label="w"]')
print("parameters_0x1" + table(["parameters", "unused", "w[6,1,]"], "paleturquoise") + ";}")
print("node0xc_0->node0xa_0:0\nnode0xb_0->node0xa_0:1")
for i in range(len(VALUES)):
    print(f"node0xd{i}_{i}->node0xb_0:{i}")
print(f"node0xe_0->node0xb_0:{len(VALUES)}\n}}")
