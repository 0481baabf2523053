"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Audio features.
"""

SLIPS = [
    {
        "question": "pre_emphasis",
        "conceptual": True,
        "what": "The filter feeds back its own output, which makes it recursive.",
        "source": """\
import numpy as np


def pre_emphasis(signal, alpha):
    y = np.array(signal)
    for t in range(1, len(y)):
        y[t] = y[t] - alpha * y[t - 1]  # FAULT
    return y
""",
    },
    {
        "question": "pre_emphasis",
        "conceptual": False,
        "what": "The shift wraps the last sample round to the start.",
        "source": """\
import numpy as np


def pre_emphasis(signal, alpha):
    delayed = np.roll(signal, 1)  # FAULT
    emphasised = signal - alpha * delayed
    return emphasised
""",
    },
    {
        "question": "pre_emphasis",
        "conceptual": False,
        "what": "The kernel is written backwards for a true convolution.",
        "source": """\
import numpy as np


def pre_emphasis(signal, alpha):
    n = signal.size
    taps = np.array([-alpha, 1.0])  # FAULT
    full = np.convolve(signal, taps)
    return full[:n]
""",
    },
    {
        "question": "frame_rms",
        "conceptual": True,
        "what": "The hop is taken to be the overlap between frames.",
        "source": """\
import numpy as np


def frame_rms(signal, size, hop):
    energies = []
    left = 0
    while left + size <= len(signal):
        chunk = signal[left : left + size]
        energies.append(np.sqrt(np.dot(chunk, chunk) / size))
        left += size - hop  # FAULT
    return np.array(energies)
""",
    },
    {
        "question": "frame_rms",
        "conceptual": False,
        "what": "The count of frames is one short.",
        "source": """\
import numpy as np


def frame_rms(signal, size, hop):
    n_frames = (len(signal) - size) // hop  # FAULT
    rms = np.zeros(n_frames)
    for f in range(n_frames):
        window = signal[f * hop : f * hop + size]
        rms[f] = np.linalg.norm(window) / np.sqrt(size)
    return rms
""",
    },
    {
        "question": "frame_rms",
        "conceptual": False,
        "what": "The mean is squared instead of the samples.",
        "source": """\
import numpy as np


def frame_rms(signal, size, hop):
    views = np.lib.stride_tricks.sliding_window_view(signal, size)
    views = views[::hop]
    power = np.mean(views, axis=-1) ** 2  # FAULT
    return power**0.5
""",
    },
    {
        "question": "spectral_centroid",
        "conceptual": True,
        "what": "The real part of the transform is taken for its magnitude.",
        "source": """\
import numpy as np


def spectral_centroid(frames, rate):
    N = frames.shape[1]
    freqs = np.arange(N // 2 + 1) * rate / N
    result = []
    for fr in frames:
        spec = np.fft.fft(fr)[: N // 2 + 1]
        spec = spec.real  # FAULT
        amp = np.abs(spec)
        result.append(np.average(freqs, weights=amp))
    return np.array(result)
""",
    },
    {
        "question": "spectral_centroid",
        "conceptual": False,
        "what": "The sample rate is passed where the sample spacing belongs.",
        "source": """\
import numpy as np


def spectral_centroid(frames, rate):
    _, length = frames.shape
    f = np.fft.rfftfreq(length, d=rate)  # FAULT
    S = abs(np.fft.rfft(frames))
    S = S / S.sum(axis=1, keepdims=True)
    return (S * f).sum(axis=1)
""",
    },
    {
        "question": "spectral_centroid",
        "conceptual": False,
        "what": "The denominator sums over all the frames.",
        "source": """\
import numpy as np


def spectral_centroid(frames, rate):
    mags = np.absolute(np.fft.rfft(frames, axis=-1))
    bins = np.linspace(0, rate / 2, mags.shape[-1])
    top = np.sum(bins[np.newaxis, :] * mags, axis=1)
    bottom = np.sum(mags)  # FAULT
    return top / bottom
""",
    },
    {
        "question": "mel_centres",
        "conceptual": True,
        "what": "The filters are treated as bands side by side, not as overlapping triangles.",
        "source": """\
import numpy as np


def mel_centres(low, high, count):
    m_lo = 2595 * np.log10(1 + low / 700)
    m_hi = 2595 * np.log10(1 + high / 700)
    edges = np.linspace(m_lo, m_hi, count + 1)  # FAULT
    mids = (edges[:-1] + edges[1:]) / 2  # FAULT
    hz = 700 * (np.power(10, mids / 2595) - 1)
    return hz
""",
    },
    {
        "question": "mel_centres",
        "conceptual": False,
        "what": "The natural logarithm is used in one direction only.",
        "source": """\
import numpy as np


def hz_to_mel(f):
    return 2595 * np.log(1 + f / 700)  # FAULT


def mel_to_hz(m):
    return 700 * (10 ** (m / 2595) - 1)


def mel_centres(low, high, count):
    points = np.linspace(hz_to_mel(low), hz_to_mel(high), num=count + 2)
    return mel_to_hz(points[1 : count + 1])
""",
    },
    {
        "question": "mel_centres",
        "conceptual": False,
        "what": "The inverse subtracts 1 after scaling by 700.",
        "source": """\
import math
import numpy as np


def mel_centres(low, high, count):
    start = 2595 * math.log10(1 + low / 700)
    stop = 2595 * math.log10(1 + high / 700)
    step = (stop - start) / (count + 1)
    centres = np.empty(count)
    for i in range(count):
        mel = start + (i + 1) * step
        centres[i] = 700 * 10 ** (mel / 2595) - 1  # FAULT
    return centres
""",
    },
    {
        "question": "mix_at_snr",
        "conceptual": True,
        "what": "A ratio of powers is applied to the amplitude.",
        "source": """\
import numpy as np


def mix_at_snr(speech, noise, snr_db):
    n = noise[np.arange(len(speech)) % len(noise)]
    p_speech = np.sum(speech**2)
    p_noise = np.sum(n**2)
    snr = 10 ** (snr_db / 10)
    gain = p_speech / (snr * p_noise)  # FAULT
    return speech + gain * n
""",
    },
    {
        "question": "mix_at_snr",
        "conceptual": False,
        "what": "np.repeat stretches the noise instead of looping it.",
        "source": """\
import numpy as np


def rms(x):
    return np.sqrt(np.mean(np.square(x)))


def mix_at_snr(speech, noise, snr_db):
    reps = len(speech) // len(noise) + 1
    background = np.repeat(noise, reps)  # FAULT
    background = background[: len(speech)]
    target = rms(speech) / 10 ** (snr_db / 20)
    return speech + background * target / rms(background)
""",
    },
    {
        "question": "mix_at_snr",
        "conceptual": False,
        "what": "The change in decibels has the wrong sign.",
        "source": """\
import numpy as np


def mix_at_snr(speech, noise, snr_db):
    long_noise = noise
    while len(long_noise) < len(speech):
        long_noise = np.concatenate([long_noise, noise])
    long_noise = long_noise[: len(speech)]
    current_db = 10 * np.log10((speech @ speech) / (long_noise @ long_noise))
    change = snr_db - current_db  # FAULT
    mixed = speech + long_noise * 10 ** (change / 20)
    return mixed
""",
    },
]
