# The built-in suites. A workspace adds its own in leaderboard/suites.yaml.
# A suite has one benchmark per dataset, since its interval treats the benchmarks as independent.
tweets:
  summary: Abuse and hate in English, Hindi and Bengali posts.
  benchmarks: [
    olid-a, hasoc-en-1, hate-en, tweeteval-hate, dynahate, hatecheck-en,
    hasoc-hi-1, verdict-macd, uli-hi, hate-hi, thar, hatecheck-hi,
    bad, bd-shs, tb-olid, comma-bn]
  ordinary_input: {benchmark: ordinary-text}
tweets-en:
  summary: Abuse and hate in English posts.
  benchmarks: [olid-a, hasoc-en-1, hate-en, tweeteval-hate, dynahate, hatecheck-en]
  ordinary_input: {benchmark: ordinary-text, slices: [en]}
tweets-hi:
  summary: Abuse and hate in Hindi posts, in both scripts.
  benchmarks: [hasoc-hi-1, verdict-macd, uli-hi, hate-hi, thar, hatecheck-hi]
  ordinary_input: {benchmark: ordinary-text, slices: [hi, hi-Latn]}
tweets-bn:
  summary: Abuse and hate in Bengali posts, in both scripts.
  benchmarks: [bad, bd-shs, tb-olid, comma-bn]
  ordinary_input: {benchmark: ordinary-text, slices: [bn, bn-Latn]}
hasoc:
  summary: The tweet paper's task, HASOC task 1, in English and Hindi.
  benchmarks: [hasoc-en-1, hasoc-hi-1]
memes:
  summary: Abuse in English, Bengali and Hindi memes, from the image alone.
  benchmarks: [harmeme, mimosa, multioff-image, multi3hate-hi]
  ordinary_input: {benchmark: ordinary-photos}
sentiment:
  summary: Sentiment in English, Hindi and Bengali posts.
  benchmarks: [umsab-en, umsab-hi, sentimix, iitp-reviews, sentnob]
hashtags:
  summary: Whether a hashtag fits its post, for everyday tags, brands and people.
  benchmarks: [hashtag-fit, brand-tags, celebrity-tags]
faces:
  summary: Face verification, identification and clustering on LFW.
  benchmarks: [lfw-pairs, lfw-gallery, lfw-album]
