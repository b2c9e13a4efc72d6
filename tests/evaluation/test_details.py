import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from support import amounts, compare

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none"])
def test_coefficients_are_in_the_columns_own_units(scaling):
    frame = amounts().assign(x0=lambda f: 5 + 3 * f["x0"], y=lambda f: 50 * f["y"] + 9)
    exact = LinearRegression().fit(frame.drop(columns="y"), frame["y"])
    names = ["linear_regression", "gd_batch"]
    for entry in compare(frame, algorithms=names, scaling=scaling, test_size=0).ranking.entries[:2]:
        found = [*entry.details["coefficients"].values(), entry.details["intercept"]]
        np.testing.assert_allclose(found, [*exact.coef_, exact.intercept_], rtol=0.01, atol=0.1)
