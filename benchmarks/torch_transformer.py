"""Lab 03's model in eager PyTorch, on the same nested parameters, with PyTorch's fused kernels."""

import math

import torch
from torch.nn import functional as F

from solutions.backprop_layers import flatten_params, unflatten_params
from solutions.block import pos_enc


def to_torch(params):
    """Copies of the parameters that record their gradients."""
    flat = flatten_params(params)
    tensors = {name: torch.tensor(w, requires_grad=True) for name, w in flat.items()}
    return unflatten_params(tensors, params)


def logits_of(src, tgt, params, n_heads, pad_id=0, drop=lambda x: x):
    """`drop` is called wherever the model has dropout, in the order of the forward pass."""

    def dense(x, part, name):
        return F.linear(x, part["W" + name].T, part["b" + name])

    def attend(x, source, part, mask):
        q, k, v = (
            dense(each, part, name).unflatten(-1, (n_heads, -1)).transpose(1, 2)
            for each, name in ((x, "q"), (source, "k"), (source, "v"))
        )
        heads = F.scaled_dot_product_attention(q, k, v, mask)
        return dense(heads.transpose(1, 2).flatten(2), part, "o")

    def feed(x, part):
        return dense(drop(F.relu(dense(x, part, "1"))), part, "2")

    def add_norm(x, out, part):
        return F.layer_norm(x + drop(out), x.shape[-1:], part["gamma"], part["beta"])

    def embed(tokens, table):
        positions = torch.from_numpy(pos_enc(tokens.shape[1], table.shape[1])).to(table.dtype)
        return drop(F.embedding(tokens, table) * math.sqrt(table.shape[1]) + positions)

    src_mask = (src != pad_id)[:, None, None]
    past = torch.ones(tgt.shape[1], tgt.shape[1], dtype=torch.bool).tril()
    tgt_mask = (tgt != pad_id)[:, None, None] & past
    x = embed(src, params["src_embed"])
    for layer in params["encoder"]:
        x = add_norm(x, attend(x, x, layer["attn"], src_mask), layer["ln1"])
        x = add_norm(x, feed(x, layer["ffn"]), layer["ln2"])
    y = embed(tgt, params["tgt_embed"])
    for layer in params["decoder"]:
        y = add_norm(y, attend(y, y, layer["self_attn"], tgt_mask), layer["ln1"])
        y = add_norm(y, attend(y, x, layer["cross_attn"], src_mask), layer["ln2"])
        y = add_norm(y, feed(y, layer["ffn"]), layer["ln3"])
    return dense(y, params["out"], "")


def trainer(params, n_heads, lr, smoothing=0.1, max_norm=1.0):
    """A function that takes one training step on `params`, in place, and returns the loss."""
    tensors = list(flatten_params(params).values())
    adam = torch.optim.Adam(tensors, lr, betas=(0.9, 0.98))

    def step(src, tgt):
        src, tgt = torch.from_numpy(src), torch.from_numpy(tgt)
        logits = logits_of(src, tgt[:, :-1], params, n_heads).flatten(0, 1)
        labels = tgt[:, 1:].flatten()
        loss = F.cross_entropy(logits, labels, ignore_index=0, label_smoothing=smoothing)
        adam.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tensors, max_norm)
        adam.step()
        return loss.item()

    return step
