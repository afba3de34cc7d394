-- One row per JobPosting of schema.org. Most properties may be text, an object or a list.
-- Recognised by: hiringOrganization
-- Recognised by: hiringOrganization.name
-- Recognised by: datePosted, identifier.value
select
    line,
    coalesce(
        "job_id", "identifier.value", json_at("identifier", '$[0].value'), plain_id("identifier"), "id"
    ) as job_id,
    coalesce("title", "name") as title,
    coalesce("employer", "hiringOrganization.name", plain_id("hiringOrganization")) as employer,
    coalesce(
        "state", "jobLocation.address.addressRegion", json_at("jobLocation", '$[0].address.addressRegion')
    ) as state,
    coalesce(
        "jobLocation.address.addressLocality", json_at("jobLocation", '$[0].address.addressLocality'),
        plain_id("jobLocation.address"), plain_id("jobLocation")
    ) as location,
    if("jobLocationType" = 'TELECOMMUTE', 'remote', null) as remote,
    coalesce(array_to_string(json_at("employmentType", '$[*]'), ', '), "employmentType") as employment_type,
    salary_text(
        coalesce(
            "baseSalary.value.minValue", "baseSalary.minValue", "baseSalary.value.value",
            plain_id("baseSalary.value"), "baseSalary"
        ),
        coalesce("baseSalary.value.maxValue", "baseSalary.maxValue"),
        coalesce("baseSalary.currency", "salaryCurrency"),
        coalesce("baseSalary.value.unitText", "baseSalary.unitText")
    ) as salary
from source
