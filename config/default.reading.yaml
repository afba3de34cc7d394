# The header that holds a field, in the files that have such a header.
# null looks for the usual names, and `none` leaves the field unread.
columns:
  # When a view, a click or a rating happened.
  timestamp: null
  # The day of a row of counts.
  date: null
  # The job's id, in every kind of log.
  job_id: null
  # The id that ties a click to its view.
  view_id: null
  # Who viewed or clicked.
  user_id: null
  # The ad's place in the list, from 1.
  position: null
  # What the visitor searched for.
  query: null
  # The browser's name, by which crawlers are left out.
  user_agent: null
  # Whether a view was clicked.
  clicked: null
  # The number of views in a row of counts.
  views: null
  # The number of clicks in a row of counts.
  clicks: null
  # The job's title.
  title: null
  # The job's text.
  description: null
  # The job's industry or category.
  industry: null
  # The job's state or region.
  state: null
  # Who offers the job.
  employer: null
  # When the job was posted.
  posted_at: null
  # When the job's text last changed.
  updated_at: null
  # When the job closed.
  closed_at: null
  # What the employer pays for a click.
  bid: null
  # Who rated, in ratings and score files.
  user: null
  # What was rated, in ratings and score files.
  item: null
  # The rating.
  rating: null
  # A recommender's score, in score files.
  score: null
# The same keys for one kind of file; they override `columns`.
columns_by_kind:
  # For views files, as in {view_id: id}.
  views: {}
  # For clicks files.
  clicks: {}
  # For counts files.
  counts: {}
  # For jobs files, as in {job_id: id}.
  jobs: {}
  # For ratings.
  ratings: {}
  # For score files.
  scores: {}
# How dates are written where a file leaves it open, as in "%d/%m/%Y" or DD/MM/YYYY.
date_format: null
# "." or ",", for a file whose numbers leave it open (1.234).
decimal_mark: null
# The encoding of text files that are not UTF-8 and have no byte-order mark; null to detect it.
encoding: null
# A view or click is left out if its user agent holds one of these, in any letter case.
crawlers: [bot, crawl, spider, slurp, scrapy, headless, phantomjs, lighthouse, pingdom,
  facebookexternalhit, mediapartners, googleother, google-inspectiontool, bingpreview, ia_archiver,
  curl/, wget/, python-requests, python-urllib, aiohttp, go-http-client, libwww]
# A file is refused whole when its bad rows pass both of these.
rejects:
  # The share of rows that may be bad.
  max_share: 0.05
  # This many bad rows never refuse a file.
  always_allowed: 10
