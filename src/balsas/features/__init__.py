"""Frame-level features, as plain array functions. Frames lie along the first axis."""

from balsas.dsp.framing import frame, pre_emphasize
from balsas.features.cepstrum import mfcc
from balsas.features.denoising import suppress_noise
from balsas.features.dynamics import deltas, double_deltas, stack_frames, subtract_mean
from balsas.features.frames import loud_frames, windowed_frames
from balsas.features.information import similarity, similarity_timeline, top_half
from balsas.features.perceptual import plp
from balsas.features.phase import group_delay, group_delay_peaks, peak_histograms
from balsas.features.prediction import band_lpc, line_spectral_frequencies, lpc, lpc_spectrum, lpcc
from balsas.features.resonances import antiformants, formants
from balsas.features.scales import bark, bark_warp, mel
from balsas.features.voicing import pitch
from balsas.features.wavelets import wavelet_packet_energies

__all__ = [
    "antiformants",
    "band_lpc",
    "bark",
    "bark_warp",
    "deltas",
    "double_deltas",
    "formants",
    "frame",
    "group_delay",
    "group_delay_peaks",
    "line_spectral_frequencies",
    "loud_frames",
    "lpc",
    "lpc_spectrum",
    "lpcc",
    "mel",
    "mfcc",
    "peak_histograms",
    "pitch",
    "plp",
    "pre_emphasize",
    "similarity",
    "similarity_timeline",
    "stack_frames",
    "subtract_mean",
    "suppress_noise",
    "top_half",
    "wavelet_packet_energies",
    "windowed_frames",
]
