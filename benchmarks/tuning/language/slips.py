"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Naive Bayes and n-grams.
"""

SLIPS = [
    {
        "question": "ngram_counts",
        "conceptual": False,
        "what": "The loop stops one short and misses the last n-gram.",
        "source": """\
def ngram_counts(tokens, n):
    table = {}
    for start in range(len(tokens) - n):  # FAULT
        gram = tuple(tokens[start:start + n])
        table[gram] = table.get(gram, 0) + 1
    return table
""",
    },
    {
        "question": "ngram_counts",
        "conceptual": False,
        "what": "A new n-gram starts at zero, so every count is one too low.",
        "source": """\
def ngram_counts(tokens, n):
    d = {}
    i = 0
    while i + n <= len(tokens):
        key = tuple(tokens[i:i + n])
        if key in d:
            d[key] += 1
        else:
            d[key] = 0  # FAULT
        i += 1
    return d
""",
    },
    {
        "question": "ngram_counts",
        "conceptual": True,
        "what": "The text is cut into chunks that do not overlap instead of a sliding window.",
        "source": """\
from collections import Counter


def chunks(seq, size):
    pieces = []
    while len(seq) >= size:
        pieces.append(tuple(seq[:size]))
        seq = seq[size:]  # FAULT
    return pieces

def ngram_counts(tokens, n):
    return dict(Counter(chunks(tokens, n)))
""",
    },
    {
        "question": "word_likelihoods",
        "conceptual": False,
        "what": "The denominator adds the vocabulary size without multiplying by alpha.",
        "source": """\
def word_likelihoods(docs, vocab, alpha):
    words = []
    for d in docs:
        words.extend(d)
    probs = {}
    for w in vocab:
        probs[w] = (words.count(w) + alpha) / (len(words) + len(vocab))  # FAULT
    return probs
""",
    },
    {
        "question": "word_likelihoods",
        "conceptual": True,
        "what": (
            "It counts the documents that hold a word, as Bernoulli naive Bayes does, not "
            "occurrences."
        ),
        "source": """\
def word_likelihoods(docs, vocab, alpha):
    result = {}
    for word in vocab:
        seen_in = len([d for d in docs if word in d])  # FAULT
        result[word] = (seen_in + alpha) / (len(docs) + 2 * alpha)  # FAULT
    return result
""",
    },
    {
        "question": "word_likelihoods",
        "conceptual": False,
        "what": "It loops over the words seen, so unseen vocabulary words get no entry.",
        "source": """\
from collections import defaultdict


def word_likelihoods(docs, vocab, alpha):
    freq = defaultdict(int)
    N = 0
    for doc in docs:
        for tok in doc:
            freq[tok] += 1
            N += 1
    theta = {}
    for tok in freq:  # FAULT
        theta[tok] = (freq[tok] + alpha) / (N + alpha * len(vocab))
    return theta
""",
    },
    {
        "question": "class_scores",
        "conceptual": False,
        "what": "The prior is added without taking its logarithm.",
        "source": """\
import math


def class_scores(doc, priors, likelihoods):
    scores = {}
    for label in priors:
        score = priors[label]  # FAULT
        for word in doc:
            if word in likelihoods[label]:
                score += math.log(likelihoods[label][word])
        scores[label] = score
    return scores
""",
    },
    {
        "question": "class_scores",
        "conceptual": False,
        "what": "An unknown word breaks out of the loop instead of being skipped.",
        "source": """\
import math


def class_scores(doc, priors, likelihoods):
    out = {}
    for c, table in likelihoods.items():
        lp = math.log(priors[c])
        for w in doc:
            if w not in table:
                break  # FAULT
            lp = lp + math.log(table[w])
        out[c] = lp
    return out
""",
    },
    {
        "question": "class_scores",
        "conceptual": True,
        "what": "Each distinct word counts once, however often it occurs in the document.",
        "source": """\
import math


def class_scores(doc, priors, likelihoods):
    answer = {c: math.log(p) for c, p in priors.items()}
    for c in answer:
        for word, prob in likelihoods[c].items():
            if word in doc:  # FAULT
                answer[c] += math.log(prob)  # FAULT
    return answer
""",
    },
    {
        "question": "perplexity",
        "conceptual": False,
        "what": "Base-two logarithms are undone with the natural exponential.",
        "source": """\
import math


def perplexity(tokens, bigrams):
    bits = 0
    for prev, cur in zip(tokens, tokens[1:]):
        bits -= math.log2(bigrams[prev][cur])  # FAULT
    avg = bits / (len(tokens) - 1)
    return math.exp(avg)  # FAULT
""",
    },
    {
        "question": "perplexity",
        "conceptual": False,
        "what": "The loop starts at zero, so the first token is scored as following the last.",
        "source": """\
def perplexity(tokens, bigrams):
    p = 1.0
    count = 0
    for i in range(len(tokens)):  # FAULT
        p *= bigrams[tokens[i - 1]][tokens[i]]
        count += 1
    return p ** (-1 / count)
""",
    },
    {
        "question": "perplexity",
        "conceptual": True,
        "what": (
            "It inverts the arithmetic mean of the probabilities instead of the geometric mean."
        ),
        "source": """\
def perplexity(tokens, bigrams):
    ps = []
    for i in range(len(tokens) - 1):
        a, b = tokens[i], tokens[i + 1]
        ps.append(bigrams[a][b])
    mean_p = sum(ps) / len(ps)  # FAULT
    return 1 / mean_p
""",
    },
]
