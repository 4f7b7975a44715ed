"""Import Transformers, load RoBERTa-large and score one question. Its new head is untrained."""

import torch
from transformers import AutoModelForMultipleChoice, AutoTokenizer, logging

from benchmarks.speed.programs import run
from reasoning.pretrained import ROBERTA_LARGE


def load(dtype=torch.float32):
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    folder = ROBERTA_LARGE.folder()
    model = AutoModelForMultipleChoice.from_pretrained(folder, dtype=dtype)
    return AutoTokenizer.from_pretrained(folder), model.eval()


def scores(tokenizer, model, questions):
    """[questions, choices], from one sequence a choice. All have the same number of choices."""
    pairs = [(text, choice) for text, choices in questions for choice in choices]
    inputs = tokenizer(pairs, padding=True, return_tensors="pt").to(model.device)
    return model(**{k: v.view(len(questions), -1, v.shape[1]) for k, v in inputs.items()}).logits


def longest(tokenizer, question):
    """The length to which a question's sequences are padded."""
    return max(len(tokenizer(question.text, choice).input_ids) for choice in question.choices)


@torch.inference_mode()
def main(question, choices):
    return scores(*load(), [(question, choices)]).tolist()


if __name__ == "__main__":
    run(main)
