# The compiler's dependency files leave out what html.c embeds with .incbin.
HTML_SOURCES := $(call find,profile/report/html,%.html %.css %.js)
$(BUILD)/objects/profile/report/html/html.o: $(HTML_SOURCES)
