import pytest
from userkind_rhythm import Rhythm

from userkind.checks import checks_of
from userkind.plugin import Context


@pytest.mark.parametrize("check", checks_of("rhythm"), ids=str)
def test_the_contract(check):
    check()


def test_hours_and_days_are_the_accounts_own():
    row = Rhythm.Input(posts=[{"time": "2024-03-04T02:00Z"}, {"text": "undated"}], utc_hours=-5)
    (shares,) = Rhythm(Rhythm.Options(), Context()).transform([row])
    found = {
        name: share for name, share in zip(Rhythm.output.columns, shares, strict=True) if share
    }
    assert found == {"hour_21": 1, "sunday": 1}
