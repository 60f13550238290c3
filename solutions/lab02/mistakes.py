"""Wrong answers to lab 02 that the grader knows by name."""

from solutions.lab02 import mistakes_of_layers as layers
from solutions.lab02 import mistakes_of_parts as parts
from solutions.lab02 import mistakes_of_sublayers as sublayers

MISTAKES = {
    "relu": parts.RELU,
    "linear": parts.LINEAR,
    "dropout": parts.DROPOUT,
    "embed_with_positions": parts.EMBED_WITH_POSITIONS,
    "multi_head_attention": sublayers.MULTI_HEAD_ATTENTION,
    "positionwise_ffn": sublayers.POSITIONWISE_FFN,
    "add_norm": sublayers.ADD_NORM,
    "encoder_layer": layers.ENCODER_LAYER,
    "encoder": layers.ENCODER,
    "block_stack": layers.BLOCK_STACK,
}
