package dev.flinkpool.cli;

/** Ends the command with a message for the user, one fault a line, and no stack trace. */
final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final Exit exit;

    CommandException(Exit exit, String message) {
        super(message);
        this.exit = exit;
    }

    static CommandException usage(String message) {
        return new CommandException(Exit.USAGE, message);
    }

    static CommandException invalid(String message) {
        return new CommandException(Exit.PROBLEM, message);
    }
}
