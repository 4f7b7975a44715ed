"""Median seconds to find and fetch the best three sentences for a question with one choice."""

import time
from pathlib import Path
from statistics import median

from benchmarks.speed.programs import run
from reasoning.question_files import read_questions
from retrieval.knowledge import KnowledgeBase
from retrieval.sentences.connecting import sentence_stores
from retrieval.sentences.ranking import best_matches
from retrieval.sentences.terms import query_terms


def main(home, file):
    knowledge = KnowledgeBase(home)
    [source] = knowledge.store.manifest().sources
    index = sentence_stores(knowledge.home, knowledge.servers, knowledge.store)[0].open(source)
    ours, bare = [], []
    for question in read_questions(Path(file)):
        text = f"{question.text} {question.choices[0]}"
        start = time.perf_counter()
        [matches] = best_matches(index, [text], 3)
        index.sentences([match.number for match in matches])
        ours.append(time.perf_counter() - start)
        terms = query_terms(text)
        start = time.perf_counter()
        index.matches([terms], 3)
        bare.append(time.perf_counter() - start)
    return {"ours": median(ours), "index": median(bare)}


run(main)
