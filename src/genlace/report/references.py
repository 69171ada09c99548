"""The works that a methods paragraph may cite."""

from collections.abc import Iterable

_WORKS = {
    "Benjamini and Hochberg, 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57, 289-300.",
    "Cai et al., 2011": "Cai T, Liu W, Luo X (2011). A constrained l1 minimization approach to "
    "sparse precision matrix estimation. Journal of the American Statistical Association 106, "
    "594-607.",
    "Friedman et al., 2008": "Friedman J, Hastie T, Tibshirani R (2008). Sparse inverse covariance "
    "estimation with the graphical lasso. Biostatistics 9, 432-441.",
    "Hotelling, 1936": "Hotelling H (1936). Relations between two sets of variates. Biometrika 28, "
    "321-377. doi:10.2307/2333955",
    "Hu et al., 2019": "Hu W, Zhang A, Cai B, Calhoun V, Wang Y-P (2019). Distance canonical "
    "correlation analysis with application to an imaging-genetic study. Journal of Medical "
    "Imaging 6, 026501. doi:10.1117/1.JMI.6.2.026501",
    "Meinshausen and Bühlmann, 2006": "Meinshausen N, Bühlmann P (2006). High-dimensional graphs "
    "and variable selection with the lasso. Annals of Statistics 34, 1436-1462.",
    "Power et al., 2011": "Power JD et al. (2011). Functional network organization of the human "
    "brain. Neuron 72, 665-678. doi:10.1016/j.neuron.2011.09.006",
    "Seitzman et al., 2020": "Seitzman BA et al. (2020). A set of functionally-defined brain "
    "regions with improved representation of the subcortex and cerebellum. NeuroImage 206, 116290.",
    "Simes, 1986": "Simes RJ (1986). An improved Bonferroni procedure for multiple tests of "
    "significance. Biometrika 73, 751-754.",
    "Székely et al., 2007": "Székely GJ, Rizzo ML, Bakirov NK (2007). Measuring and testing "
    "dependence by correlation of distances. Annals of Statistics 35, 2769-2794. "
    "doi:10.1214/009053607000000505",
    "Székely and Rizzo, 2013": "Székely GJ, Rizzo ML (2013). The distance correlation t-test of "
    "independence in high dimension. Journal of Multivariate Analysis 117, 193-213. "
    "doi:10.1016/j.jmva.2013.02.012",
    "Zhang et al., 2021": "Zhang A, Fang J, Hu W, Calhoun VD, Wang Y-P (2021). A latent Gaussian "
    "copula model for mixed data analysis in brain imaging genetics. IEEE/ACM Transactions on "
    "Computational Biology and Bioinformatics 18, 1350-1360. doi:10.1109/TCBB.2019.2950904",
}


def cited_in(paragraphs: Iterable[str]) -> list[str]:
    """The full reference of each work that the paragraphs cite by author and year."""
    text = " ".join(paragraphs)
    return [reference for citation, reference in _WORKS.items() if citation in text]
