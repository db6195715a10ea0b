# The compiler's dependency files leave out what format.c embeds with .incbin.
HTML_SOURCES := $(call find,profile/report/html,%.html %.css %.js)
$(BUILD)/objects/profile/report/html/format.o: $(HTML_SOURCES)
