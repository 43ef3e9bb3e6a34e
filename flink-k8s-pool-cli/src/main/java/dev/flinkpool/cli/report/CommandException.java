package dev.flinkpool.cli.report;

/** Ends the command with a message for the user, one fault a line, and no stack trace. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public final Exit exit;

    public CommandException(Exit exit, String message) {
        super(message);
        this.exit = exit;
    }

    public static CommandException usage(String message) {
        return new CommandException(Exit.USAGE, message);
    }

    public static CommandException invalid(String message) {
        return new CommandException(Exit.PROBLEM, message);
    }
}
