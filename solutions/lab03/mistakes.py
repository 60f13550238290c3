"""Wrong answers to lab 03 that the grader knows by name."""

from solutions.lab03 import mistakes_of_decoder as decoder
from solutions.lab03 import mistakes_of_model as model
from solutions.lab03 import mistakes_of_weights as weights

MISTAKES = {
    "token_padding_mask": decoder.TOKEN_PADDING_MASK,
    "decoder_mask": decoder.DECODER_MASK,
    "xavier_uniform": weights.XAVIER_UNIFORM,
    "decoder_layer": decoder.DECODER_LAYER,
    "decoder": decoder.DECODER,
    "init_transformer": weights.INIT_TRANSFORMER,
    "count_parameters": weights.COUNT_PARAMETERS,
    "transformer_forward": model.TRANSFORMER_FORWARD,
    "greedy_decode": model.GREEDY_DECODE,
}
