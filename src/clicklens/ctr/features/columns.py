"""Which columns of the jobs file the models use: those that the settings name, and the usual ones.

A usual column is known before any click, so it cannot hold the outcome. It is recognised by its
header alone, in any letter case and with any separators.
"""

import re
from dataclasses import dataclass

from clicklens.ctr.data.jobs import Jobs, plain_header
from clicklens.settings import Settings

_PAY = """
    salary pay compensation wage salary_range pay_range pay_rate base_salary
    salary_min salary_max min_salary max_salary salary_from salary_to salary_range_from
    salary_range_to pay_min pay_max min_pay max_pay compensation_min compensation_max
    annual_salary yearly_salary monthly_salary hourly_rate hourly_pay hourly_wage
"""
_OTHER_PAY = "sal[aá](?:ry|ire|rio)|gehalt|lohn|sueldo|stipendio|зарплат|(?:pay|wages?)$"
_PLACES = "location job_location work_location city job_city country job_country"
_PERIODS = "salary_period pay_period salary_frequency pay_frequency"
_TERMS = f"""
    {_PERIODS} salary_currency
    remote is_remote remote_allowed remote_work remote_type workplace_type work_mode
    employment_type job_type contract_type work_type
    seniority seniority_level experience_level job_level career_level
"""


@dataclass(frozen=True)
class JobColumns:
    """The columns to use, by the names that `Jobs.column` takes."""

    numbers: list[str]
    categories: list[str]
    places: list[str]
    """Those of the categories that say where the job is."""


def job_columns(jobs: Jobs, settings: Settings) -> JobColumns:
    """The named columns, whether or not the jobs have them, then the usual ones that they have."""
    features = settings.features
    named = set(map(plain_header, [*features.numbers, *features.categories]))
    headers = jobs.extra_headers if settings.usual_columns else []
    others = [header for header in headers if plain_header(header) not in named]
    categories = [*features.categories, *_among(others, f"{_PLACES} {_TERMS}")]
    numbers = [*features.numbers, *_among(others, _PAY)]
    return JobColumns(numbers, categories, list(filter(is_place, categories)))


def is_known_beforehand(header: str) -> bool:
    """Whether a column with this header is sure to be filled in before the ad is shown."""
    return bool(_among([header], f"industry state employer {_PAY} {_PLACES} {_TERMS}"))


def is_place(header: str) -> bool:
    return bool(_among([header], f"state {_PLACES}"))


def is_pay(header: str) -> bool:
    return bool(_among([header], _PAY) or re.search(_OTHER_PAY, plain_header(header)))


def period_header(jobs: Jobs) -> str | None:
    """The column that says whether pay is by the hour, month or year."""
    names = f"{_PERIODS} salary_unit salary_interval pay_interval salary_type pay_type".split()
    return next((header for one in names for header in _among(jobs.extra_headers, one)), None)


def currency_header(jobs: Jobs) -> str | None:
    return min(_among(jobs.extra_headers, "salary_currency pay_currency currency"), default=None)


def _among(headers: list[str], usual: str) -> list[str]:
    wanted = set(map(plain_header, usual.split()))
    return [header for header in headers if plain_header(header) in wanted]
