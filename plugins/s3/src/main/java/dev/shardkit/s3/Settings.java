package dev.shardkit.s3;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import software.amazon.awssdk.awscore.endpoint.AwsClientEndpointProvider;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;

/**
 * Where the store is: by the location's options, else the environment, else the profile. Where the AWS command line
 * reads a setting that the Java SDK does not, it is read here too.
 */
record Settings(Address address, ProfileFile profiles, String profile) {
    private static final String DEFAULT_PROFILE = "default";

    static Settings of(Address address) {
        String profile = address.option("profile")
                .or(ProfileFileSystemSetting.AWS_PROFILE::getStringValue)
                .filter(name -> !name.isBlank())
                .orElse(DEFAULT_PROFILE);
        ProfileFile profiles = readProfiles();
        // The SDK would go on without it, to another account or from a private store to AWS.
        if (!profile.equals(DEFAULT_PROFILE) && profiles.profile(profile).isEmpty()) {
            throw new ShardkitException(
                    "There is no AWS profile '" + profile + "'. ~/.aws/config and ~/.aws/credentials" + " have "
                            + Words.some(profiles.profiles().keySet()) + ".");
        }
        return new Settings(address, profiles, profile);
    }

    private static ProfileFile readProfiles() {
        try {
            return ProfileFile.defaultProfileFile();
        } catch (RuntimeException unreadable) {
            throw new ShardkitException(
                    "Cannot read ~/.aws/config or ~/.aws/credentials: " + Words.reason(unreadable) + ".");
        }
    }

    /** Empty for AWS itself. */
    Optional<URI> endpoint() {
        try {
            Optional<URI> endpoint = address.option("endpoint").map(URI::create).or(this::configuredEndpoint);
            if (endpoint.stream().allMatch(Settings::isServer)) {
                return endpoint;
            }
        } catch (IllegalArgumentException | SdkClientException malformed) {
            // Its message repeats the text, which may hold a key.
        }
        throw new ShardkitException("The S3 endpoint must be like https://HOST or http://HOST:PORT, with no keys in it."
                + " Check the location's endpoint option, AWS_ENDPOINT_URL and the profile's endpoint_url.");
    }

    private Optional<URI> configuredEndpoint() {
        return AwsClientEndpointProvider.builder()
                .serviceEndpointOverrideEnvironmentVariable("AWS_ENDPOINT_URL_S3")
                .serviceEndpointOverrideSystemProperty("aws.endpointUrlS3")
                .serviceProfileProperty("s3")
                .profileFile(() -> profiles)
                .profileName(profile)
                .resolveFromOverrides();
    }

    private static boolean isServer(URI endpoint) {
        return ("http".equals(endpoint.getScheme()) || "https".equals(endpoint.getScheme()))
                && endpoint.getHost() != null
                && endpoint.getUserInfo() == null
                && endpoint.getQuery() == null;
    }

    /** Never asks the instance metadata service, which off EC2 takes seconds to say nothing. */
    String region() {
        String region = address.option("region")
                .or(() -> SdkSystemSetting.AWS_REGION.getStringValue().filter(name -> !name.isBlank()))
                .or(() -> variable("AWS_DEFAULT_REGION"))
                .or(() -> property("region"))
                .orElse("us-east-1");
        if (!region.matches("[\\w-]+")) {
            throw new ShardkitException("The AWS region must be a name like eu-west-1. Check AWS_REGION.");
        }
        return region;
    }

    /** Few private stores have a host name for each bucket. */
    boolean pathStyle() {
        return address.option("path-style")
                .map(Boolean::parseBoolean)
                .or(() -> property("s3.addressing_style")
                        .filter(style -> !style.equals("auto"))
                        .map("path"::equals))
                .orElseGet(() -> endpoint().isPresent());
    }

    Optional<Path> certificateAuthorities() {
        return variable("AWS_CA_BUNDLE").or(() -> property("ca_bundle")).map(Path::of);
    }

    private Optional<String> property(String name) {
        return profiles.profile(profile).flatMap(found -> found.property(name));
    }

    static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }
}
