package dev.flinkpool.cli.check;

/** The result of one check. */
final class Finding {
    enum Level {
        OK,
        WARN,
        FAIL
    }

    /** What a finding means for the cost of an eviction. */
    enum Bearing {
        NONE,
        /** Eviction is cheap only if something holds that the command cannot see. */
        CONDITION,
        OBSTACLE
    }

    final Level level;
    final String topic;
    final String message;
    final Bearing bearing;

    /** The bearing, as a clause for the report's answer. */
    final String clause;

    Finding(Level level, String topic, String message) {
        this(level, topic, message, Bearing.NONE, "");
    }

    private Finding(Level level, String topic, String message, Bearing bearing, String clause) {
        this.level = level;
        this.topic = topic;
        this.message = message;
        this.bearing = bearing;
        this.clause = clause;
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

    /** For a topic that bears on the cost of an eviction. */
    static Finding untested(String topic, String why) {
        return warn(topic, "Not tested: " + why).cheapIf("what was not tested is in order");
    }

    /** The same finding, as a reason why eviction is not cheap. */
    Finding costlyAs(String reason) {
        return new Finding(level, topic, message, Bearing.OBSTACLE, reason);
    }

    /** The same finding, as something that cheap eviction depends on. */
    Finding cheapIf(String condition) {
        return new Finding(level, topic, message, Bearing.CONDITION, condition);
    }

    @Override
    public String toString() {
        return level + " " + topic + ": " + message;
    }
}
