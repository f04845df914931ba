import functools

import pytest
from api_projects import run_openapi


@pytest.fixture
def generate(project):
    return functools.partial(run_openapi, project)
