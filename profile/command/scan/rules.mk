# The compiler's dependency files leave out what gdb_session.c embeds with .incbin.
$(BUILD)/objects/profile/command/scan/fields/gdb_session.o: profile/command/scan/fields/shapes.py
