package dev.flinkpool.config;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** A hash of text that is the same in every JVM and is valid in Kubernetes names and labels. */
public final class Fingerprint {
    private Fingerprint() {}

    /** Returns {@code length} digits and lower-case letters; at most 40. */
    public static String of(String text, int length) {
        try {
            byte[] digest =
                    MessageDigest.getInstance("SHA-256")
                            .digest(text.getBytes(StandardCharsets.UTF_8));
            String digits = "0".repeat(length) + new BigInteger(1, digest).toString(36);
            return digits.substring(digits.length() - length);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256.", e);
        }
    }
}
