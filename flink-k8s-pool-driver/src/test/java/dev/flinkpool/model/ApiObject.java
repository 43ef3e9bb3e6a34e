package dev.flinkpool.model;

/** One version of an object. Once stored it never changes, so a late view can keep it. */
public abstract class ApiObject implements Cloneable {
    public String uid;
    public String name;
    public long version;

    /** The UID of its controller, or empty. */
    public String owner = "";

    /** The name of the driver's workload that it is, or belongs to. */
    public String workload;

    public String pool;

    /** The token in a Deployment's template, or null. */
    String lineage;

    @Override
    protected ApiObject clone() {
        try {
            return (ApiObject) super.clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
