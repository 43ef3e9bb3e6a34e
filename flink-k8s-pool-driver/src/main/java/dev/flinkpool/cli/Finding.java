package dev.flinkpool.cli;

/** The result of one check. */
final class Finding {
    enum Level {
        OK,
        WARN,
        FAIL
    }

    final Level level;
    final String topic;
    final String message;

    Finding(Level level, String topic, String message) {
        this.level = level;
        this.topic = topic;
        this.message = message;
    }

    static Finding ok(String topic, String message) {
        return new Finding(Level.OK, topic, message);
    }

    static Finding warn(String topic, String message) {
        return new Finding(Level.WARN, topic, message);
    }

    static Finding fail(String topic, String message) {
        return new Finding(Level.FAIL, topic, message);
    }

    @Override
    public String toString() {
        return level + " " + topic + ": " + message;
    }
}
