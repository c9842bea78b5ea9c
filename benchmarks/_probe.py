"""The usual use of a pretrained network: logistic regression on its standardised vectors."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from srm_nb.pictures._embeddings import Network


@dataclass
class Probe:
    name: str
    side: int | None = None  # By default that of `features=name`

    def fit(self, pictures: Any, labels: np.ndarray) -> Self:
        self.network = Network.suited_to(self.name, pictures, "none")
        if self.side:
            self.network = replace(self.network, side=self.side)
        vectors, regression = self.network(pictures), LogisticRegressionCV(Cs=5, cv=3, max_iter=300)
        with threadpool_limits(1):  # Faster on small problems
            self.head = make_pipeline(StandardScaler(), regression).fit(vectors, labels)
        return self

    def predict(self, pictures: Any) -> np.ndarray:
        return np.asarray(self.head.predict(self.network(pictures)))
