package dev.flinkpool.model;

/** A range of milliseconds, both ends included. */
public record Delay(int least, int most) {
    public static final Delay BRIEF = new Delay(1, 10);

    public static Delay of(int exactly) {
        return new Delay(exactly, exactly);
    }
}
