"""Audio features."""

import numpy as np


def pre_emphasis(signal, alpha):
    """A new signal y with y[0] = x[0] and y[t] = x[t] - alpha * x[t - 1]."""
    out = signal.copy()
    out[1:] -= alpha * signal[:-1]
    return out


def frame_rms(signal, size, hop):
    """The root mean square of each full frame of size samples. Frames start every hop samples."""
    starts = np.arange(0, len(signal) - size + 1, hop)
    frames = signal[starts[:, None] + np.arange(size)]
    return np.sqrt((frames**2).mean(axis=1))


def spectral_centroid(frames, rate):
    """Each row's magnitude-weighted mean frequency in Hz, over its one-sided spectrum."""
    magnitude = np.abs(np.fft.rfft(frames, axis=1))
    hertz = np.fft.rfftfreq(frames.shape[1], 1 / rate)
    return magnitude @ hertz / magnitude.sum(axis=1)


def mel_centres(low, high, count):
    """The centres in Hz of count triangular filters, evenly spaced in mel = 2595 log10(1 + f/700).
    The first filter's left edge is at low Hz, and the last one's right edge is at high Hz."""
    ends = 2595 * np.log10(1 + np.array([low, high]) / 700)
    mels = np.linspace(ends[0], ends[1], count + 2)[1:-1]
    return 700 * (10 ** (mels / 2595) - 1)


def mix_at_snr(speech, noise, snr_db):
    """The speech plus scaled noise at this power SNR. Short noise is looped and cut to length."""
    looped = np.resize(noise, len(speech))
    wanted = np.mean(speech**2) / 10 ** (snr_db / 10)
    return speech + np.sqrt(wanted / np.mean(looped**2)) * looped
