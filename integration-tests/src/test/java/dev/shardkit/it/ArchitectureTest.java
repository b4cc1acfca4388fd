package dev.shardkit.it;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** From the top down. A package may use those of its own layer and below. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("cli", "s3", "webhook", "prometheus"),
            List.of("schedule"),
            List.of("backup", "follow", "restore", "reshard", "verify", "export", "prune", "sandbox"),
            List.of("history", "team"),
            List.of("transfer", "changes", "repository"),
            List.of("catalog", "routing", "cluster", "spi"),
            List.of("bson", "support"));

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.shardkit")
            .that(DescribedPredicate.not(resideInAPackage("dev.shardkit.benchmark")));

    @Test
    void everyPackageHasALayer() {
        classes().should().resideInAnyPackage(packages(LAYERS)).check(PRODUCT);
    }

    @Test
    void importsGoOnlyDownwards() {
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(LAYERS.subList(layer, layer + 1)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.subList(0, layer)))
                    .check(PRODUCT);
        }
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.shardkit.(*)..").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void theLibraryNeverBlocksOnAPublisher() {
        DescribedPredicate<JavaClass> reactor = resideInAPackage("reactor.core.publisher");
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.shardkit.cli..")
                .should()
                .callMethodWhere(target(owner(reactor)).and(target(nameMatching("block.*|toIterable|toStream"))))
                .check(PRODUCT);
    }

    private static String[] packages(List<List<String>> layers) {
        return layers.stream()
                .flatMap(List::stream)
                .map(name -> "dev.shardkit." + name + "..")
                .toArray(String[]::new);
    }
}
