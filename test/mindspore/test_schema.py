"""Our schema describes the same messages as the one in MindSpore's package."""

import subprocess

from google.protobuf import descriptor_pb2
from mindspore.train import mind_ir_pb2

from conftest import ROOT


def describe(file):
    """Each field and enum value as a tuple, without the package's name."""
    facts = set()

    def visit(message):
        for field in message.field:
            kind = field.type_name.split(".")[-1] or field.type
            facts.add((message.name, field.number, field.name, field.label, kind))
        for enum in message.enum_type:
            facts.update((message.name, enum.name, v.number, v.name) for v in enum.value)
        for nested in message.nested_type:
            visit(nested)

    for message in file.message_type:
        visit(message)
    return facts


def test_schema_matches(tmp_path):
    compiled = tmp_path / "schema.pb"
    subprocess.run(
        ["protoc", f"-o{compiled}", "MindIR.proto"], cwd=ROOT / "lib/Formats/MindIR", check=True
    )
    ours = describe(descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file[0])
    theirs = describe(
        descriptor_pb2.FileDescriptorProto.FromString(mind_ir_pb2.DESCRIPTOR.serialized_pb)
    )

    # The preprocessor is passed through as bytes, and the checksum is for older files.
    assert {fact[:3] for fact in ours - theirs} == {
        ("ModelProto", 9, "preprocessor"),
        ("ExternalDataProto", 4, "checksum"),
    }
    missing = {fact[:3] for fact in theirs - ours if not fact[0].startswith("Preprocess")}
    assert missing == {("ModelProto", 9, "preprocessor")}


def test_newest_version_is_known():
    assert max(mind_ir_pb2.Version.values()) == 3
