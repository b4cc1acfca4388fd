package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

/** An operating system and processor, and the official build that runs there. {@code osRelease} is that file's text. */
record Platform(String os, String arch, String osRelease) {
    static Platform current() throws IOException {
        Path osRelease = Path.of("/etc/os-release");
        return new Platform(
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                Files.exists(osRelease) ? Files.readString(osRelease) : "");
    }

    /** The archive's path on the download host. */
    String archive(String version) throws IOException {
        boolean arm = switch (arch) {
            case "aarch64", "arm64" -> true;
            case "amd64", "x86_64" -> false;
            default -> throw unsupported(arch);
        };
        if (os.startsWith("Mac")) {
            return "osx/mongodb-macos-%s-%s.tgz".formatted(arm ? "arm64" : "x86_64", version);
        }
        if (!os.equals("Linux")) {
            throw unsupported(os);
        }
        String target = linuxTarget(arm, ServerBinaries.major(version) >= 8);
        return "linux/mongodb-linux-%s-%s-%s.tgz".formatted(arm ? "aarch64" : "x86_64", target, version);
    }

    /** A distribution with no build of its own gets the Ubuntu build that needs the same OpenSSL. */
    private String linuxTarget(boolean arm, boolean since8) throws IOException {
        var fields = new Properties();
        fields.load(new StringReader(osRelease.replace("\"", "")));
        String digits = fields.getProperty("VERSION_ID", "").replaceFirst("\\D.*", "");
        int release = digits.isEmpty() ? Integer.MAX_VALUE : Integer.parseInt(digits);
        return switch (fields.getProperty("ID", "")) {
            case "ubuntu" -> release < 22 ? "ubuntu2004" : release >= 24 && since8 ? "ubuntu2404" : "ubuntu2204";
            case "debian" -> release < 12 ? "ubuntu2004" : arm ? "ubuntu2204" : "debian12";
            case "rhel", "centos", "rocky", "almalinux", "ol" -> release < 9 ? "rhel8" : since8 ? "rhel93" : "rhel90";
            case "amzn" -> release == 2 ? "amazon2" : "amazon2023";
            case "sles", "opensuse-leap" -> "suse15";
            case "alpine" -> throw unsupported("Alpine Linux");
            default -> "ubuntu2204";
        };
    }

    private static ShardkitException unsupported(String what) {
        return new ShardkitException("The sandbox knows no official MongoDB build for " + what
                + ". Set SHARDKIT_MONGODB_BIN to a folder with mongod and mongos.");
    }
}
