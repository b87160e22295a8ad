traceanalyze_pytest(watch ring_test.py watch_test.py)
traceanalyze_test(news SOURCES news_test.cc LIBRARIES traceanalyze_watch)
