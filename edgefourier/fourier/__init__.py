"""Decision trees, their Fourier spectra, and the transforms from one to the other."""

from edgefourier.fourier.memoft import transform
from edgefourier.fourier.spectrum import Spectrum, Term
from edgefourier.fourier.tree import Rows, Tree

__all__ = ["Rows", "Spectrum", "Term", "Tree", "transform"]
