"""Daily checks of the logs, of the new jobs, and of the model that was live.

`traffic` looks at views and click rates, `drift` at how new jobs differ from earlier ones, and
`outcomes` at how well the model predicted the clicks of jobs that it never saw. Each gives a list
of `Measure`s. An alert needs both a change that matters and one that chance cannot explain.
"""
