"""The task `transformer_forward`: from token ids to logits."""

from grader.arrays import Params, Rng
from grader.authoring import Case, Checks, Mistake, Rewrite, Task
from solutions import transformer
from solutions.lab03._inputs import sentences
from solutions.probes.disguise import switches_of_the_model
from solutions.shared import samples
from solutions.shared.dropout_cases import sites_case, switch_case
from solutions.shared.layer_inputs import FAINT, FAINT_NOTE, made_faint, repeated_case
from solutions.shared.layer_rewrites import DEFAULT_RATE


def checks(rng: Rng) -> Checks:
    def model(D: int, depth: int, src_vocab: int = 9, tgt_vocab: int = 9) -> Params:
        return samples.transformer_params(rng, src_vocab, tgt_vocab, D, 7, depth)

    def case(src: str, tgt: str, params: Params, n_heads: int, *pad_id: int) -> Case:
        [pad] = pad_id or [0]
        source, target = sentences(rng, src, 9, pad), sentences(rng, tgt, 9, pad)
        ignore = (target == pad)[..., None] if "_" in tgt else None
        return Case(source, target, params, n_heads, *pad_id, ignore=ignore)

    small, pad_id = model(4, 1), int(rng.integers(3, 8))
    faint = made_faint(small) | {"out": small["out"] | {"W": small["out"]["W"] / FAINT}}
    padded = sentences(rng, "wwww w_ww"), sentences(rng, "wwwww wwwww")
    return {
        "unpadded sentences": [
            case("ww1", "w1w", model(6, 1), 2),
            repeated_case(sentences(rng, "www"), sentences(rng, "www"), small, 2),
            Case(sentences(rng, "w w"), sentences(rng, "w w"), faint, 1, note=FAINT_NOTE),
        ],
        "padding": [
            case("ww_ w_w", "www www", small, 2),
            case("www www", "w_w ww_", small, 1),
            case("ww___ www_w", "w_ww ww__", model(8, 2, 10, 11), 2),
        ],
        "another pad_id": [case("0w_w ww0_", "w_0w 0ww_", model(6, 1), 3, pad_id)],
        "dropout": [
            sites_case(rng, "transformer_forward", "relu", depth=2),
            switch_case(rng, *padded, small, 2, 0, call=switches_of_the_model),
        ],
    }


BASE = """
    src_mask = token_padding_mask(src, pad_id)
    tgt_mask = decoder_mask(tgt, pad_id)
    x = dropout(embed_with_positions(src, params["src_embed"]), p, rng)
    memory, _ = encoder(x, params["encoder"], n_heads, src_mask, "relu", p, rng)
    y = dropout(embed_with_positions(tgt, params["tgt_embed"]), p, rng)
    y, _, _ = decoder(y, memory, params["decoder"], n_heads, tgt_mask, src_mask, "relu", p, rng)
    return linear(y, params["out"]["W"], params["out"]["b"])
"""

VARIANTS: list[Rewrite] = [
    {"token_padding_mask(src, pad_id)": "1.0 * (src != pad_id)[:, None, None]"},
    """
    def start(tokens, E):
        x = E[tokens] * np.sqrt(E.shape[1]) + np.float32(pos_enc(tokens.shape[1], E.shape[1]))
        return x if rng is None else x * rng.choice([0, 1 / (1 - p)], x.shape, p=[p, 1 - p])

    y, x = start(tgt, params["tgt_embed"]), start(src, params["src_embed"])
    seen = token_padding_mask(src, pad_id)
    for each in params["encoder"]:
        x = encoder_layer(x, each, n_heads, seen, p=p, rng=rng)[0]
    for each in params["decoder"]:
        y = decoder_layer(y, x, each, n_heads, decoder_mask(tgt, pad_id), seen, p=p, rng=rng)[0]
    return y @ params["out"]["W"] + params["out"]["b"]
    """,
    {'params["out"]["b"])': 'params["out"]["b"]) * (tgt != pad_id)[..., None]'},
]

_SRC, _TGT = (f'embed_with_positions({side}, params["{side}_embed"])' for side in ("src", "tgt"))
_SRC_DROPPED, _TGT_DROPPED = (f"dropout({side}, p, rng)" for side in (_SRC, _TGT))
_ENCODER_MASK, _DECODER_MASKS = "n_heads, src_mask,", "tgt_mask, src_mask,"

_ENCODER_END, _DECODER_END = (
    f'{masks} "relu", p, rng' for masks in (_ENCODER_MASK, _DECODER_MASKS)
)

_LOGITS = 'linear(y, params["out"]["W"], params["out"]["b"])'
_NO_STACK_DROPOUT = {'"relu", p, rng': '"relu"'}
_NO_EMBEDDING_DROPOUT = {_SRC_DROPPED: _SRC, _TGT_DROPPED: _TGT}


def _embedded_as(template: str) -> dict[str, str]:
    return {
        f'embed_with_positions({side}, params["{side}_embed"])': template.format(
            lookup=f'params["{side}_embed"][{side}]',
            root='math.sqrt(len(params["out"]["W"]))',
            table=f'pos_enc({side}.shape[1], len(params["out"]["W"]))',
        )
        for side in ("src", "tgt")
    }


MISTAKES = [
    Mistake(
        "cross-attention-unmasked",
        "Cross-attention gets no mask. The memory still has vectors at padded positions, so the "
        "source's mask is needed again.",
        {_DECODER_MASKS: "tgt_mask, None,"},
    ),
    Mistake(
        "future-visible",
        "The decoder's self-attention has no causal mask, so each position sees the token that "
        "it should predict.",
        {"decoder_mask(tgt": "token_padding_mask(tgt"},
    ),
    Mistake(
        "target-mask-on-source",
        "A mask made from the target is used on source keys. Both the encoder and cross-attention "
        "need the source's.",
        {_DECODER_MASKS: "tgt_mask, tgt_mask,"},
        {_DECODER_MASKS: "tgt_mask, token_padding_mask(tgt, pad_id),"},
    ),
    Mistake(
        "pad-id-not-passed-on",
        "A mask hides the id 0, whatever `pad_id` is. Pass it to both.",
        {"(src, pad_id)": "(src)"},
        {"(tgt, pad_id)": "(tgt)"},
        {", pad_id)": ")"},
    ),
    Mistake(
        "returns-probabilities",
        "It applies a softmax. Return the logits as they are.",
        {_LOGITS: f"softmax({_LOGITS})"},
    ),
    Mistake(
        "plain-embedding",
        "Tokens are only looked up, with no scale and no positions. Both sides need "
        "`embed_with_positions`.",
        {"embed_with_positions": "embed"},
    ),
    Mistake(
        "encoder-unmasked",
        "The encoder gets no mask, so the source's padding leaks into its words.",
        {_ENCODER_MASK: "n_heads, None,"},
    ),
    Mistake(
        "target-padding-visible",
        "The decoder's self-attention hides the future, but not the target's padding.",
        {"decoder_mask(tgt, pad_id)": "causal_mask(tgt.shape[1])"},
    ),
    Mistake(
        "gelu-model",
        "The encoder or the decoder uses GELU. This model uses ReLU, so check what reaches "
        '`activation`: "relu" comes before `p` and `rng`.',
        {'"relu"': '"gelu"'},
        {'"relu", p': "p"},
        *({end: end.replace('"relu", ', "")} for end in (_ENCODER_END, _DECODER_END)),
    ),
    Mistake(
        "no-embedding-dropout",
        "Neither side's embedding gets dropout in training.",
        _NO_EMBEDDING_DROPOUT,
    ),
    Mistake(
        "no-dropout-in-stacks",
        "The encoder and the decoder drop nothing in training. Both need `p` and `rng`.",
        _NO_STACK_DROPOUT,
    ),
    Mistake(
        "no-dropout-in-model",
        "Training drops nothing at all. The embeddings, the encoder and the decoder all need `p` "
        "and `rng`.",
        _NO_STACK_DROPOUT | _NO_EMBEDDING_DROPOUT,
    ),
    Mistake(
        "no-source-dropout",
        "The source's embedding gets no dropout in training.",
        {_SRC_DROPPED: _SRC},
    ),
    Mistake(
        "no-target-dropout",
        "The target's embedding gets no dropout in training.",
        {_TGT_DROPPED: _TGT},
    ),
    Mistake(
        "no-encoder-dropout",
        "The encoder drops nothing in training. It needs `p` and `rng` too.",
        {_ENCODER_END: _ENCODER_MASK},
    ),
    Mistake(
        "no-decoder-dropout",
        "The decoder drops nothing in training. It needs `p` and `rng` too.",
        {_DECODER_END: _DECODER_MASKS},
    ),
    Mistake(
        "dropout-before-positions",
        "The embeddings' dropout is misplaced, as when it comes before the positions are added. "
        "It belongs on the sum.",
        _NO_EMBEDDING_DROPOUT | _embedded_as("(dropout({lookup} * {root}, p, rng) + {table})"),
    ),
    Mistake(
        "dropout-after-stack",
        "There is an extra dropout on the way from the embeddings to the logits, such as on the "
        "memory or the decoder's output. Outside the layers, only the two embeddings get one.",
        {"linear(y,": "linear(dropout(y, p, rng),"},
        {_LOGITS: f"dropout({_LOGITS}, p, rng)"},
        {"(y, memory": "(y, dropout(memory, p, rng)"},
    ),
    Mistake(
        "causal-source",
        "The source gets a causal mask. It is known in full, so only its padding is hidden.",
        {_ENCODER_MASK: "n_heads, decoder_mask(src, pad_id),"},
    ),
    Mistake(
        "encoder-bypassed",
        "The decoder reads the embedded source. It should read the encoder's output.",
        {"decoder(y, memory": "decoder(y, x"},
    ),
    Mistake(
        "target-shifted",
        "The target is cut or shifted. `tgt` is already the decoder's input, so use it as it is.",
        {"    src_mask =": "    tgt = tgt[:, :-1]\n    src_mask ="},
    ),
    Mistake(
        "norm-after-stack",
        "A stack's output is normalised once more. Every layer ends with a norm already.",
        {"linear(y,": "linear(layernorm(y, 1, 0),"},
    ),
    Mistake(
        "no-logit-bias", "The output layer's bias is never added.", {'params["out"]["b"]': "0"}
    ),
    DEFAULT_RATE,
]

_SYMMETRIC = "Comparing the ids with `pad_id` is symmetric."

EQUIVALENTS = {"token_padding_mask(src, pad_id) -> token_padding_mask(pad_id, src)": _SYMMETRIC}

task = Task(
    transformer.transformer_forward,
    points=4,
    minutes=25,
    returns={"logits": "B T_tgt tgt_vocab"},
    hints=[
        "Follow the map at the top of the lab, one side at a time, and write each result's shape "
        "beside it. Get it right without padding or dropout first.",
        "The picture has three masks, but two of them hide the same keys. How many do you need to "
        "make?",
        "`encoder` and `decoder` take `activation` before `p` and `rng`, and return attention "
        "weights that you do not need. `p` and `rng` go to four calls, and `pad_id` to two.",
    ],
    checks=checks,
    base=BASE,
    variants=VARIANTS,
    mistakes=MISTAKES,
    equivalents=EQUIVALENTS,
)
