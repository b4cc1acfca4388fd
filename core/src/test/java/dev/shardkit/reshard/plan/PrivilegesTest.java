package dev.shardkit.reshard.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.catalog.Namespace;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrivilegesTest {
    private static final Namespace ORDERS = Namespace.parse("shop.orders");

    @Test
    void noLoginMeansNoAccessControl() {
        assertThat(Privileges.problems(BsonDocument.parse("{authenticatedUsers: []}"), ORDERS))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {cluster: true}                    | on the cluster
            {db: 'shop', collection: ''}       | on the database shop
            {db: '', collection: ''}           | on the database _shardkit
            {db: 'config', collection: 'tags'} | on config.tags
            {anyResource: true}                | lacks
            """)
    void aResourceCoversItsOwnNeeds(String resource, String met) {
        assertThat(problems("{system_buckets: ''}")).contains(met);
        assertThat(problems(resource)).doesNotContain(met);
    }

    @Test
    void theCollectionAloneIsNotEnoughAndAnyDatabaseIsNotConfig() {
        assertThat(problems("{db: 'shop', collection: 'orders'}")).contains("on the database shop", "clusterAdmin");
        assertThat(problems("{db: '', collection: ''}")).contains("on config.tags", "killAnySession");
    }

    private static String problems(String resource) {
        BsonDocument login = BsonDocument.parse(
                "{authenticatedUsers: [{user: 'u'}], authenticatedUserPrivileges: [{resource: %s, actions: ['anyAction']}]}"
                        .formatted(resource));
        return String.join(" ", Privileges.problems(login, ORDERS));
    }
}
