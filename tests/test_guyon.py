import numpy as np
import pandas as pd
import pytest

from srm_nb import load_pen_digits
from srm_nb.experiments._guyon import reproduce
from srm_nb.experiments._table_1 import table_1, table_1_paths


def test_smoothing_helps_the_pen_digits_as_in_table_1():
    images, labels, writers = load_pen_digits()
    assert images.shape == (1200, 16, 16) and set(np.unique(images)) == {0, 1}
    assert (pd.crosstab(writers, labels).to_numpy() == np.full((12, 10), 10)).all()
    table = table_1(table_1_paths(images, labels, splits=2)).query("gamma == 'best on test set'")
    error = table.set_index(["order", "beta"])["test_error"]
    assert error[1, 0] > 1.3 * error[1, 2] > 3 * error[2, 1]


def test_table_1_on_the_thick_digits(digits):
    error = table_1(table_1_paths(*digits, splits=3)).set_index(["gamma", "order", "beta"])["test_error"]
    assert 10 < error["0+", 1, 0] < 16
    assert 5 < error["leave-one-out", 1, 0] < 9
    assert error["best on test set", 2, 1] < 3


def test_reproduce_on_other_images(digits, tmp_path, capsys):
    reproduce(tmp_path, (digits[0][:600:15, ::3, ::4], np.array(list("abc"))[digits[1][:600:15]]))
    assert "Table 1" in capsys.readouterr().out
    assert (tmp_path / "guyon_figure_1.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv(tmp_path / "guyon_table_1.csv")["test_error"].between(0, 60).all()


def test_reproduce_refuses_what_it_cannot_split_or_smooth(tmp_path):
    with pytest.raises(ValueError, match="needs images"):
        reproduce(tmp_path, (np.eye(10), np.arange(10) % 2))
    with pytest.raises(ValueError, match="class 1 has 1 images"):
        reproduce(tmp_path, (np.ones((10, 4, 4)), np.arange(10) // 9))
