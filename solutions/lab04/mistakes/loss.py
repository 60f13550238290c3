"""Mistakes in the cross-entropy and in its gradient."""

from grader.authoring import Mistake

# Lab 05's smoothed loss has these two lines too, and invites the same slips.
LOG_PROBS = "shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))"
_MAX = "logits.max(axis=-1, keepdims=True)"
LOG_SOFTMAX_MISTAKES = [
    Mistake(
        "log-of-softmax",
        "It takes the log of a probability that has rounded to 0. Compute log-probabilities "
        "straight from the shifted logits.",
        {LOG_PROBS: "np.log(softmax(logits))"},
    ),
    Mistake(
        "probability-floored",
        "A small constant keeps the log away from 0, which caps the loss of a very wrong "
        "prediction. Compute log-probabilities straight from the shifted logits.",
        *(
            {LOG_PROBS: f"np.log(softmax(logits) + 1e-{digits})"}
            for digits in (7, 8, 9, 10, 12, 15, 20, 30, 300)
        ),
    ),
    Mistake(
        "logits-not-shifted",
        "Large logits overflow in `exp`, or a whole row of them underflows. Shift each row by its "
        "own maximum first.",
        {f" - {_MAX}": ""},
        {_MAX: "logits.max()"},
    ),
    Mistake(
        "shift-on-one-side",
        "The maximum is taken off in only one of the log-probability's two terms, so it does not "
        "cancel.",
        {"= shifted - np.log": "= logits - np.log"},
    ),
    Mistake(
        "logits-as-log-probs",
        "The logits are used as log-probabilities without being normalised.",
        {LOG_PROBS: "logits"},
        {LOG_PROBS: "shifted"},
    ),
    Mistake(
        "normalised-over-positions",
        "The softmax runs over the positions. It belongs on the last axis, the vocabulary.",
        {"axis=-1, keepdims": "axis=1, keepdims"},
    ),
]

_MEAN = "losses[real].mean()"
_REAL = "targets != pad_id"
_PADDING = [
    Mistake(
        "padding-counted",
        "Padded positions count like any other. Leave them out of both the sum and the count.",
        {_REAL: "targets >= 0"},
    ),
    Mistake(
        "pad-id-ignored",
        "It takes id 0 for the padding, whatever `pad_id` says.",
        {_REAL: "targets != 0"},
    ),
    Mistake(
        "only-padding-counted",
        "The mask is inverted: it keeps the padded positions and leaves out the real ones.",
        {_REAL: "targets == pad_id"},
    ),
    Mistake(
        "ids-below-pad-dropped",
        "Targets below `pad_id`, or with id 0, are left out as well. Only `pad_id` itself is "
        "padding.",
        {_REAL: "targets > pad_id"},
        {_REAL: f"({_REAL}) & (targets != 0)"},
    ),
    Mistake(
        "stops-at-first-pad",
        "Everything after a row's first `pad_id` is left out. A real target may follow a padded "
        "one.",
        {_REAL: f"np.cumprod({_REAL}, axis=1) > 0"},
    ),
]
_LOSS = [
    *LOG_SOFTMAX_MISTAKES,
    *_PADDING,
    Mistake(
        "divided-by-all-positions",
        "Padding is left out of the sum but not of the count, so more padding means a lower loss.",
        {_MEAN: "(losses * real).mean()"},
    ),
    Mistake(
        "padding-in-the-sum",
        "Padding is left out of the count but not of the sum.",
        {_MEAN: "losses.sum() / real.sum()"},
    ),
    Mistake(
        "zero-losses-not-counted",
        "Only positions with a loss above 0 are counted. A real position can have a loss of 0 too.",
        {_MEAN: "losses[real].sum() / np.count_nonzero(losses[real])"},
    ),
    Mistake(
        "count-ignores-pad-id",
        "The count takes id 0 for the padding, whatever `pad_id` says.",
        {_MEAN: "losses[real].sum() / np.count_nonzero(targets)"},
    ),
    Mistake(
        "loss-summed",
        "It returns the sum over the positions, not their mean.",
        {_MEAN: "losses[real].sum()"},
    ),
    Mistake(
        "divided-by-batch-size",
        "The sum is divided by the number of sentences, or by their length. The mean is over all "
        "real positions.",
        {_MEAN: "losses[real].sum() / len(real)"},
        {_MEAN: "losses[real].sum() / real.shape[1]"},
    ),
    Mistake(
        "mean-of-sentence-means",
        "Each sentence is averaged first, so a short sentence's tokens count for more. Take one "
        "mean over all real positions.",
        {_MEAN: "((losses * real).sum(1) / real.sum(1)).mean()"},
    ),
    Mistake(
        "minus-missing",
        "It returns the mean log-probability. The loss is the negative of that.",
        {"-log_probs": "log_probs"},
    ),
    Mistake(
        "log-missing",
        "It averages the targets' probabilities, with no logarithm.",
        {LOG_PROBS: "softmax(logits)"},
        {LOG_PROBS: "-softmax(logits)"},
    ),
    Mistake(
        "log-of-logits",
        "It takes the log of the logits, as if they were probabilities.",
        {LOG_PROBS: "np.log(logits)"},
    ),
    Mistake(
        "other-log-base",
        "The loss is in base 2 or base 10. The contract asks for the natural logarithm.",
        {_MEAN: _MEAN + " / math.log(2)"},
        {_MEAN: _MEAN + " / math.log(10)"},
    ),
    Mistake(
        "likeliest-for-target",
        "It scores the model's own likeliest token, not the target.",
        {"position, targets]": "position, logits.argmax(-1)]"},
    ),
    Mistake(
        "averaged-over-vocabulary",
        "The loss is also divided by V. A one-hot product must be summed over the vocabulary, not "
        "averaged.",
        {_MEAN: _MEAN + " / logits.shape[-1]"},
    ),
]

_COUNT = " / int(real.sum())"
_DIFFERENCE = "(softmax(logits) - one_hot)"
_GRADIENT = [
    *_PADDING,
    Mistake(
        "gradient-not-averaged",
        "The gradient is that of a summed loss. The loss is a mean, so its gradient carries the "
        "same division.",
        {_COUNT: ""},
    ),
    Mistake(
        "divided-by-all-positions",
        "It divides by all B · T positions. The loss's mean counts only those that are not "
        "padding.",
        {_COUNT: " / real.size"},
    ),
    Mistake(
        "count-ignores-pad-id",
        "The count takes id 0 for the padding, whatever `pad_id` says.",
        {_COUNT: " / np.count_nonzero(targets)"},
    ),
    Mistake(
        "divided-by-batch-size",
        "It divides by the number of sentences, or by their length. The loss's mean is over all "
        "real positions.",
        {_COUNT: " / len(real)"},
        {_COUNT: " / real.shape[1]"},
    ),
    Mistake(
        "divided-by-sentence-length",
        "Each sentence is divided by its own number of real positions. The loss has one count for "
        "the whole batch.",
        {_COUNT: " / real.sum(1)[:, None, None]"},
        {_COUNT: " / real.sum(1)[:, None, None] / len(real)"},
    ),
    Mistake(
        "padding-gets-gradient",
        "Padded positions get a gradient. They are not in the loss, so their whole rows must be 0.",
        {" * real[..., None]": ""},
        {f"{_DIFFERENCE} * real[..., None]": "(softmax(logits) - one_hot * real[..., None])"},
        {f"{_DIFFERENCE} * real[..., None]": "(softmax(logits) * real[..., None] - one_hot)"},
    ),
    Mistake(
        "pad-column-zeroed",
        "It zeroes the logit of the token `pad_id`. What is left out are the positions whose "
        "target is `pad_id`.",
        {"real[..., None]": "(np.arange(logits.shape[-1]) != pad_id)"},
    ),
    Mistake(
        "loss-gradient-reversed",
        "The sign is reversed. Raising the target's logit lowers the loss, so that slope is the "
        "negative one.",
        {_DIFFERENCE: "(one_hot - softmax(logits))"},
    ),
    Mistake(
        "target-term-missing",
        "Nothing is subtracted at the target, so the gradient does not say which token was right.",
        {" - one_hot": ""},
    ),
    Mistake(
        "target-term-added",
        "1 is added at the target. Its logit enters the loss with a minus.",
        {" - one_hot": " + one_hot"},
    ),
    Mistake(
        "only-target-has-gradient",
        "Only the target's logit gets a gradient. The others are in the softmax's denominator, so "
        "they affect the loss too.",
        {_DIFFERENCE: _DIFFERENCE + " * one_hot"},
        {_DIFFERENCE: "-1 * one_hot"},
    ),
    Mistake(
        "softmax-missing",
        "The one-hot rows are subtracted from logits or log-probabilities. They belong with the "
        "probabilities.",
        {"softmax(logits)": "logits"},
        {"softmax(logits)": "logits - np.logaddexp.reduce(logits, -1, keepdims=True)"},
    ),
    Mistake(
        "gradient-of-probabilities",
        "It stops at the gradient of the probabilities, −1/P at the target. It must go on through "
        "the softmax.",
        {_DIFFERENCE: "(-1 * one_hot / softmax(logits))"},
    ),
    Mistake(
        "softmax-backward-again",
        "It goes back through the softmax a second time. Prediction minus target is the logits' "
        "gradient already.",
        {_DIFFERENCE: f"softmax_backward({_DIFFERENCE}, softmax(logits))"},
    ),
    Mistake(
        "normalised-over-positions",
        "The softmax runs over the positions. It belongs on the last axis, the vocabulary.",
        {"softmax(logits)": "softmax(logits, 1)"},
    ),
    Mistake(
        "targets-of-all-positions",
        "1 is subtracted at every target of the batch, in every position. Each position has only "
        "its own target.",
        {"- one_hot": "- one_hot.any(axis=(0, 1))"},
    ),
    Mistake(
        "logits-not-shifted",
        "Large logits overflow in `exp`, or a whole row of them underflows. Your `softmax` knows "
        "how to avoid that.",
        {"softmax(logits)": "np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)"},
    ),
    Mistake(
        "mask-lacks-axis",
        "The (B, T) mask meets a (B, T, V) array, so it lines up with the wrong axes. It needs a "
        "last axis of size 1.",
        {"real[..., None]": "real"},
    ),
]

MISTAKES = {"cross_entropy": _LOSS, "cross_entropy_backward": _GRADIENT}
