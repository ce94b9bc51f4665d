"""The zoo's networks for text."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import mint, nn, ops

from network import Array, Builder, Network, noise, varied

TRAINED = "distilbert/distilgpt2"
PROMPT = "The quickest way to learn a new language is"


def tokens(vocabulary: int, *shape: int) -> Array:
    return np.random.default_rng(0).integers(0, vocabulary, shape, np.int32)


def attend(query: Any, key: Any, value: Any, mask: Any) -> Any:
    scores = ops.matmul(query, key.swapaxes(-1, -2)) * query.shape[-1] ** -0.5
    return ops.matmul(ops.softmax(scores + mask), value)


class Block(nn.Cell):
    """The layers of a transformer's block, which BERT and GPT-2 apply in different orders."""

    def __init__(self, width: int, heads: int, approximate: bool) -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.ln_1 = nn.LayerNorm([width], epsilon=1e-5)
        self.ln_2 = nn.LayerNorm([width], epsilon=1e-5)
        self.attn = nn.Dense(width, 3 * width)
        self.proj = nn.Dense(width, width)
        self.mlp = nn.SequentialCell(
            nn.Dense(width, 4 * width), nn.GELU(approximate), nn.Dense(4 * width, width)
        )

    def attention(self, x: Any, mask: Any) -> Any:
        batch, length = x.shape[0], x.shape[1]
        parts = self.attn(x).reshape(batch, length, 3, self.heads, self.width // self.heads)
        query, key, value = ops.unstack(parts.transpose(2, 0, 3, 1, 4))
        merged = attend(query, key, value, mask).transpose(0, 2, 1, 3)
        return self.proj(merged.reshape(batch, length, self.width))


class Bert(nn.Cell):
    def __init__(self, vocabulary: int, width: int, heads: int, depth: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, width)
        self.positions = nn.Embedding(512, width)
        self.norm = nn.LayerNorm([width], epsilon=1e-12)
        self.blocks = nn.CellList([Block(width, heads, False) for _ in range(depth)])
        self.pooler = nn.Dense(width, width, activation="tanh")

    def construct(self, ids: Any, is_word: Any) -> Any:
        x = self.norm(self.words(ids) + self.positions(ops.range(0, ids.shape[1], 1)))
        mask = (is_word.astype(ms.float32)[:, None, None, :] - 1) * 10000
        for block in self.blocks:
            x = block.ln_1(x + block.attention(x, mask))
            x = block.ln_2(x + block.mlp(x))
        return x, self.pooler(x[:, 0])


class Gpt2(nn.Cell):
    def __init__(self, vocabulary: int, width: int, heads: int, depth: int) -> None:
        super().__init__()
        self.wte = ms.Parameter(noise(vocabulary, width))
        self.wpe = ms.Parameter(noise(1024, width))
        self.h = nn.CellList([Block(width, heads, True) for _ in range(depth)])
        self.ln_f = nn.LayerNorm([width], epsilon=1e-5)

    def logits(self, x: Any) -> Any:
        return ops.matmul(self.ln_f(x), self.wte.T)

    def construct(self, ids: Any) -> Any:
        length = ids.shape[1]
        x = ops.gather(self.wte, ids, 0) + self.wpe[:length]
        mask = (ops.tril(ops.ones((length, length))) - 1) * 1e9
        for block in self.h:
            x = x + block.attention(block.ln_1(x), mask)
            x = x + block.mlp(block.ln_2(x))
        return self.logits(x)


class Decoder(nn.Cell):
    """Continues a prompt greedily, a token a trip, with its keys and values cached in place."""

    def __init__(self, model: Gpt2, length: int) -> None:
        super().__init__()
        self.model, self.length = model, length
        block = model.h[0]
        self.shape = (1, block.heads, block.width // block.heads)
        cache = np.zeros((length, *self.shape[1:]), np.float32)
        names = [f"cache{index}" for index in range(2 * len(model.h))]
        self.caches = ms.ParameterTuple([ms.Parameter(cache.copy(), name, False) for name in names])

    def predict(self, token: Any, place: Any) -> Any:
        x = ops.gather(self.model.wte, token, 0) + ops.gather(self.model.wpe, place, 0)
        mask = (ops.arange(self.length) > place).astype(ms.float32) * -1e9
        for index in range(len(self.model.h)):
            block = self.model.h[index]
            keys, values = self.caches[2 * index], self.caches[2 * index + 1]
            query, key, value = ops.chunk(block.attn(block.ln_1(x)), 3, 1)
            ops.scatter_update(keys, place, key.reshape(self.shape))
            ops.scatter_update(values, place, value.reshape(self.shape))
            query = query.reshape(self.shape).swapaxes(0, 1)
            merged = attend(query, keys.swapaxes(0, 1), values.swapaxes(0, 1), mask)
            x = x + block.proj(merged.reshape(1, -1))
            x = x + block.mlp(block.ln_2(x))
        return self.model.logits(x).argmax(1).astype(ms.int32)

    def construct(self, text: Any, given: Any) -> Any:
        place = ops.zeros_like(given)
        while place < self.length - 1:
            guess = self.predict(ops.gather(text, place, 0), place)
            place = place + 1
            text = ops.where(
                ops.logical_and(ops.arange(self.length) == place, place >= given), guess, text
            )
        return text


class RmsNorm(nn.Cell):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gamma = ms.Parameter(np.ones(width, np.float32))

    def construct(self, x: Any) -> Any:
        return x * mint.rsqrt(mint.mean(mint.square(x), -1, True) + 1e-5) * self.gamma


class LlamaBlock(nn.Cell):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.size = width // heads
        self.norms = nn.CellList([RmsNorm(width), RmsNorm(width)])
        hidden = 11 * width // 4
        shapes = {"query": width, "key": width // 2, "value": width // 2, "merge": width}
        for name, outputs in {**shapes, "gate": hidden, "up": hidden}.items():
            setattr(self, name, mint.nn.Linear(width, outputs, False))
        self.down = mint.nn.Linear(hidden, width, False)

    def heads(self, x: Any) -> Any:
        return mint.transpose(mint.reshape(x, (x.shape[0], x.shape[1], -1, self.size)), 1, 2)

    def rotate(self, x: Any, cos: Any, sin: Any) -> Any:
        half = self.size // 2
        return x * cos + mint.cat((-x[..., half:], x[..., :half]), -1) * sin

    def construct(self, x: Any, cos: Any, sin: Any, is_later: Any) -> Any:
        normed = self.norms[0](x)
        query = self.rotate(self.heads(self.query(normed)), cos, sin)
        key = mint.tile(self.rotate(self.heads(self.key(normed)), cos, sin), (1, 2, 1, 1))
        value = mint.tile(self.heads(self.value(normed)), (1, 2, 1, 1))
        scores = mint.matmul(query, mint.transpose(key, 2, 3)) * self.size**-0.5
        weights = mint.softmax(mint.where(is_later, -1e9, scores), -1)
        x += self.merge(
            mint.reshape(mint.permute(mint.matmul(weights, value), (0, 2, 1, 3)), x.shape)
        )
        normed = self.norms[1](x)
        return x + self.down(mint.nn.functional.silu(self.gate(normed)) * self.up(normed))


class Llama(nn.Cell):
    def __init__(self, vocabulary: int, width: int, heads: int, depth: int, length: int) -> None:
        super().__init__()
        self.words = ms.Parameter(noise(vocabulary, width))
        self.blocks = nn.CellList([LlamaBlock(width, heads) for _ in range(depth)])
        self.norm = RmsNorm(width)
        self.head = mint.nn.Linear(width, vocabulary, False)
        rates = 10000 ** -np.linspace(0, 1, width // heads // 2, endpoint=False)
        self.angles = ms.Tensor(np.tile(np.outer(np.arange(length), rates), 2), ms.float32)
        self.is_later = ms.Tensor(~np.tri(length, dtype=bool))

    def construct(self, ids: Any) -> Any:
        x = ops.gather(self.words, ids, 0)
        for block in self.blocks:
            x = block(x, mint.cos(self.angles), mint.sin(self.angles), self.is_later)
        return self.head(self.norm(x))


def load_trained(model: Gpt2) -> Any:
    """Gives the model the weights of DistilGPT2, and returns its tokenizer."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    trained = load_file(hf_hub_download(TRAINED, "model.safetensors"))
    spellings = {".attn.": ".attn.c_attn.", ".proj.": ".attn.c_proj.", ".mlp.0.": ".mlp.c_fc."}
    spellings |= {".mlp.2.": ".mlp.c_proj.", "gamma": "weight", "beta": "bias"}
    spellings |= {"wte": "wte.weight", "wpe": "wpe.weight"}
    for name, weight in model.parameters_and_names():
        for ours, theirs in spellings.items():
            name = name.replace(ours, theirs)
        data = trained[f"transformer.{name}"]
        weight.set_data(ms.Tensor(np.ascontiguousarray(data.T if name.startswith("h.") else data)))
    return Tokenizer.from_file(hf_hub_download(TRAINED, "tokenizer.json"))


def bert(small: bool) -> Network:
    cell = Bert(99, 32, 2, 1) if small else Bert(30522, 768, 12, 12)
    ids = tokens(99, 2, 12 if small else 64)
    return Network(varied(cell), [ids, (ids > 9).astype(np.int32)], [[None, None]] * 2)


def gpt2(small: bool) -> Network:
    if small:
        return Network(varied(Gpt2(99, 64, 2, 1)), [tokens(99, 1, 16)])
    cell = Gpt2(50257, 768, 12, 6)
    tokenizer = load_trained(cell)
    ids = np.resize(np.array(tokenizer.encode(PROMPT + " to speak it.").ids, np.int32), (1, 64))
    return Network(cell, [ids], describe=lambda logits: tokenizer.decode(logits[0, :12].argmax(1)))


def decoder(small: bool) -> Network:
    if small:
        cell = Decoder(varied(Gpt2(99, 32, 2, 1)), 6)
        return Network(cell, [tokens(99, 6), np.array([2], np.int32)])
    model = Gpt2(50257, 768, 12, 6)
    tokenizer = load_trained(model)
    prompt = tokenizer.encode(PROMPT).ids
    text = np.array(prompt + [0] * (32 - len(prompt)), np.int32)
    given = np.array([len(prompt)], np.int32)
    return Network(Decoder(model, 32), [text, given], describe=tokenizer.decode)


def llama(small: bool) -> Network:
    cell = Llama(99, 32, 4, 1, 16) if small else Llama(32000, 768, 12, 8, 64)
    return Network(varied(cell), [tokens(99, 1, 16 if small else 64)])


NETWORKS: dict[str, Builder] = {"bert": bert, "gpt2": gpt2, "llama": llama, "decoder": decoder}
