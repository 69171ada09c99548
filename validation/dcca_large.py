"""What low-rank factors cost in accuracy, and the paper's study in a large cohort."""

import resource
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.simulate import gene_by_region, score
from validation.study import save, study_options


def fit(study, **options):
    started = time.process_time()
    model = genlace.DistanceCCA(n_permutations=999, **options)
    model.fit(study.genotypes, study.brain, x_groups=study.genes)
    return model, {
        "subjects": len(study.brain),
        "squared distances missed": model.findings_.headline["approximation_error"],
        "correlation": model.correlation_,
        "p_value": model.p_value_,
        "F1": score(model, study)["f1"].mean(),
        "CPU seconds": time.process_time() - started,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


def main():
    parser = study_options(__doc__, runs=5)
    parser.add_argument("--subjects", type=int, default=20_000, help="in the large cohort")
    options, pairs, rows = parser.parse_args(), [], []
    for seed in range(options.seed, options.seed + options.runs):
        study = gene_by_region(1000, 40, 48, effect=0.08, seed=seed)
        models, measured = zip(
            *(fit(study, exact=exact, compare_linear=False) for exact in (True, False)), strict=True
        )
        pairs.append([np.r_[model.x_weights_[1], model.y_weights_[1]] for model in models])
        rows += measured
    study = gene_by_region(
        options.subjects, 736, 264, n_snps=21_487, effect=0.01, seed=options.seed
    )
    rows.append(fit(study)[1])

    exact, approximate = np.hstack(pairs)
    figure, panel = plt.subplots(figsize=(4, 4), layout="constrained")
    panel.plot(exact, approximate, ".")
    panel.set(xlabel="Exact weight", ylabel="Weight from factors")
    save("dcca_large", pd.DataFrame(rows), figure)
    both = (exact > 0) & (approximate > 0)
    print(f"Selected by both: {both.sum()}. By one: {((exact > 0) != (approximate > 0)).sum()}.")
    print(f"Largest gap between shared weights: {np.abs(exact - approximate)[both].max():.3f}")


if __name__ == "__main__":
    main()
