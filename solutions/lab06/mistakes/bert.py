"""Known mistakes in the DistilBERT tasks."""

from grader.authoring import Mistake
from solutions.lab06.mistakes.shared import IN_A_MAPPING

_TRANSPOSED = 'tensors[f"{name}.weight"].T'
_NORM = 'layernorm(x, params["ln_emb"]["gamma"], params["ln_emb"]["beta"], 1e-12)'
_ROWS = 'params["wpe"][: tokens.shape[1]]'
_LOGITS = 'linear(hidden, head["W2"], head["b2"])'


def _transposed_if(condition: str) -> dict[str, str]:
    return {_TRANSPOSED: f'(W.T if (W := tensors[name + ".weight"]).ndim and {condition} else W)'}


MISTAKES = {
    "distilbert_params": [
        *IN_A_MAPPING,
        Mistake(
            "not-transposed",
            "The matrices are left as they are stored, (out, in). Our layers compute `x @ W`.",
            _transposed_if("False"),
        ),
        Mistake(
            "square-not-transposed",
            "One or more square matrices are left as they are stored. Their shape fits either way, "
            "but they are (out, in) like the rest.",
            _transposed_if("W.shape[0] != W.shape[1]"),
            _transposed_if('"attention" not in name'),
            _transposed_if('"out_lin" not in name'),
            _transposed_if('name != "pre_classifier"'),
        ),
        Mistake(
            "head-not-transposed",
            "The head's matrices are left as they are stored. They are (out, in) too.",
            _transposed_if('"classifier" not in name'),
            _transposed_if('name != "classifier"'),
        ),
        Mistake(
            "reshaped-not-transposed",
            "The matrices are reshaped, which keeps the numbers in their old order. Swapping the "
            "axes takes a transpose.",
            {_TRANSPOSED: '(W := tensors[name + ".weight"]).reshape(W.shape[::-1])'},
        ),
        Mistake(
            "embeddings-transposed",
            "An embedding table is transposed. Its rows are looked up, so it stays as it is.",
            {'_embeddings.weight"]': '_embeddings.weight"].T'},
            {'word_embeddings.weight"]': 'word_embeddings.weight"].T'},
        ),
        Mistake(
            "head-layers-swapped",
            "The head's two layers are swapped. `pre_classifier` comes first.",
            {'classifier", "1"': 'classifier", "2"', '("classifier", "2"': '("classifier", "1"'},
        ),
        Mistake(
            "one-norm-for-both",
            "`ln1` and `ln2` are filled from the same norm of the checkpoint.",
            {"output_layer_norm": "sa_layer_norm"},
            {"sa_layer_norm": "output_layer_norm"},
        ),
        Mistake(
            "ffn-not-transposed",
            "The FFN's matrices are left as they are stored. They are (out, in) too.",
            _transposed_if('"ffn" not in name'),
        ),
        Mistake(
            "qkv-mixed-up",
            "`q_lin`, `k_lin` and `v_lin` do not each go to the keys with their own letter.",
            *(
                {"{part}_lin": f"{{dict(zip('qkv', '{order}'))[part]}}_lin"}
                for order in ("qvk", "kqv", "qkk", "qqq")
            ),
        ),
    ],
    "distilbert_embed": [
        Mistake(
            "default-eps",
            "The norm runs with eps = 1e-5, the default. DistilBERT's embeddings are so small that "
            "its own value matters.",
            {", 1e-12": ""},
        ),
        Mistake(
            "wrong-eps",
            "The norm's eps is not 1e-12. (`10e-12` is ten times that.)",
            *({"1e-12": eps} for eps in ("0", "10e-12", "1e-6", "1e-8", "1e12")),
        ),
        Mistake("no-norm", "The sum is returned without the norm `ln_emb`.", {_NORM: "x"}),
        Mistake(
            "positions-after-norm",
            "The positions are added after the norm. It applies to the sum.",
            {f" + {_ROWS}": "", _NORM: f"{_NORM} + {_ROWS}"},
        ),
        Mistake("no-positions", "No position vectors are added.", {f" + {_ROWS}": ""}),
        Mistake(
            "sinusoidal-positions",
            "It adds the sinusoidal table. DistilBERT learned its own, `wpe`.",
            {'params["wpe"]': 'pos_enc(*params["wpe"].shape)'},
            {f'params["wte"][tokens] + {_ROWS}': 'embed_with_positions(tokens, params["wte"])'},
        ),
        Mistake(
            "embedding-scaled",
            "The token vectors are multiplied by sqrt(D), as in lab 02. This model was trained "
            "without that.",
            {"[tokens]": '[tokens] * math.sqrt(params["wte"].shape[1])'},
        ),
        Mistake(
            "positions-by-token-id",
            "`wpe` is indexed with the token ids. Its rows stand for positions.",
            {_ROWS: 'params["wpe"][tokens]'},
        ),
        Mistake(
            "positions-along-batch",
            "The number of positions is read from the batch axis. `tokens` is (B, T).",
            {"tokens.shape[1]": "len(tokens)"},
        ),
        Mistake(
            "positions-from-one",
            "Positions are counted from 1. The first token takes row 0 of `wpe`.",
            {"[: tokens.shape[1]]": "[np.arange(tokens.shape[1]) + 1]"},
            {"[: tokens.shape[1]]": "[1 : tokens.shape[1] + 1]"},
        ),
    ],
    "distilbert_head": [
        Mistake(
            "last-position",
            "It reads the last position, as a decoder would. The head was trained on position 0.",
            {"[:, 0]": "[:, -1]"},
        ),
        Mistake(
            "mean-over-positions",
            "It averages over the positions. The head was trained on position 0 alone.",
            {"[:, 0]": ".mean(axis=1)"},
        ),
        Mistake(
            "first-sentence",
            "It takes the first sentence of the batch, not the first position of each sentence.",
            {"[:, 0]": "[0]"},
        ),
        Mistake(
            "every-position",
            "It classifies every position. Only position 0 is wanted.",
            {"encoded[:, 0]": "encoded"},
        ),
        Mistake(
            "second-position",
            "It reads position 1. The head was trained on position 0, the [CLS] token.",
            {"[:, 0]": "[:, 1]"},
        ),
        Mistake(
            "wrong-activation",
            "The activation is GELU or tanh. This head uses ReLU.",
            {"relu(": "gelu("},
            {"relu(": "np.tanh("},
        ),
        Mistake("no-activation", "There is no ReLU between the two layers.", {"relu(": "("}),
        Mistake(
            "relu-on-logits",
            "ReLU is applied to the logits, which must be free to go below 0.",
            {_LOGITS: f"relu({_LOGITS})"},
            {"relu(": "(", _LOGITS: f"relu({_LOGITS})"},
        ),
        Mistake(
            "softmax-on-logits",
            "It returns probabilities. Logits are the scores before any softmax.",
            {_LOGITS: f"softmax({_LOGITS})"},
        ),
        Mistake(
            "bias-dropped",
            "A bias is left out.",
            *({f'head["b{n}"]': "0" for n in layers} for layers in ("1", "2", "12")),
        ),
        Mistake(
            "matrix-transposed-again",
            "A matrix is transposed. `distilbert_params` has already made them (in, out).",
            *({f'head["W{n}"]': f'head["W{n}"].T' for n in layers} for layers in ("1", "2", "12")),
        ),
    ],
}
