package dev.flinkpool.demo;

import java.io.IOException;
import java.io.ObjectInputStream;
import org.apache.flink.table.functions.ScalarFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A SQL function that logs whenever any of its code runs, other than for a row. */
public final class Tripwire extends ScalarFunction {
    public static final String TRIPPED = "Tripwire: ";

    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(Tripwire.class);

    static {
        LOG.info(TRIPPED + "initialiser");
    }

    public Tripwire() {
        LOG.info(TRIPPED + "constructor");
    }

    public Long eval(Long value) {
        return value;
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        LOG.info(TRIPPED + "readObject");
    }
}
