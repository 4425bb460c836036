"""Decision trees, their Fourier spectra, and the transforms from one to the other."""

from edgefourier.fourier.exhaustive import Exhaustive
from edgefourier.fourier.memoft import MemoFT, transform
from edgefourier.fourier.spectrum import Spectrum, Term
from edgefourier.fourier.transformer import Method, Transformer
from edgefourier.fourier.tree import Rows, Tree

__all__ = ["Exhaustive", "MemoFT", "Method", "Rows", "Spectrum", "Term", "Transformer", "Tree", "transform"]
