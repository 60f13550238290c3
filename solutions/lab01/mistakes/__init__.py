"""Wrong answers to lab 01 that the grader knows by name."""

from solutions.lab01.mistakes import (
    attention,
    block,
    embeddings,
    gelu,
    heads,
    layernorm,
    masks,
    softmax,
)

MISTAKES = {
    "softmax": softmax.SOFTMAX,
    "layernorm": layernorm.LAYERNORM,
    "gelu": gelu.GELU,
    "pos_enc": embeddings.POS_ENC,
    "embed": embeddings.EMBED,
    "causal_mask": masks.CAUSAL_MASK,
    "padding_mask": masks.PADDING_MASK,
    "split_heads": heads.SPLIT_HEADS,
    "merge_heads": heads.MERGE_HEADS,
    "attention": attention.ATTENTION,
    "mha_forward": heads.MHA_FORWARD,
    "ffn": block.FFN,
    "transformer_block_forward": block.BLOCK,
}
