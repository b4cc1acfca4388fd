package dev.shardkit.it.cases;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Names, views, options and indexes that a careless copy changes. */
final class CatalogCases {
    private CatalogCases() {}

    static void create(Db db) {
        for (String name :
                List.of("a/b", "x/../up", "line\nbreak", "żółć 😀", "n".repeat(240), "case", "CASE", "a*b=c")) {
            db.insert(name, List.of(new BsonDocument("_id", new BsonString(name))));
        }
        indexes(db);
        collations(db);
        views(db);
    }

    private static void indexes(Db db) {
        db.create(
                "indexed",
                "storageEngine: {wiredTiger: {configString: 'block_compressor=zlib'}}, indexOptionDefaults: {storageEngine: {wiredTiger: {configString: 'prefix_compression=false'}}}");
        db.insert(
                "indexed",
                20,
                i -> "{_id: %d, a: %1$d, same: 1, text: 'some words', at: [%1$d, 1], tags: [1, 2]}".formatted(i));
        db.index(
                "indexed",
                "{key: {a: 1}, name: 'unique', unique: true, sparse: true}",
                "{key: {z: -1.0, a: NumberLong(1), m: NumberDecimal('2')}, name: 'number types', background: true}",
                "{key: {b: 1}, name: 'version 1', v: 1}",
                "{key: {c: 1}, name: 'partial', partialFilterExpression: {c: {$gt: NumberLong(5)}, b: {$type: 'date'}}}",
                "{key: {d: 1}, name: 'hidden', hidden: true}",
                "{key: {e: 1}, name: 'ttl', expireAfterSeconds: 86400}",
                "{key: {f: 1}, name: 'engine', storageEngine: {wiredTiger: {configString: 'prefix_compression=true'}}}",
                "{key: {a: 1, text: 'text', title: 'text'}, name: 'text', weights: {title: 5}, default_language: 'french', language_override: 'tongue', textIndexVersion: 2}",
                "{key: {at: '2d'}, name: 'flat', bits: 20, min: -500, max: 500.5}",
                "{key: {at: '2dsphere'}, name: 'sphere', '2dsphereIndexVersion': 2}",
                "{key: {a: 'hashed', b: 1}, name: 'hashed'}",
                "{key: {'$**': 1}, name: 'wildcard', wildcardProjection: {z: 1, 'y.x': 1}}",
                "{key: {a: 1, 'sub.$**': 1}, name: 'compound wildcard'}",
                "{key: {tags: 1}, name: 'ż/\\n'}",
                "{key: {same: 1}, name: 'not yet unique'}");
        db.run("{collMod: 'indexed', index: {name: 'not yet unique', prepareUnique: true}}");
        db.run("{collMod: 'indexed', index: {name: 'ttl', expireAfterSeconds: 90000}}");
        db.create("oldId", "idIndex: {key: {_id: 1}, name: '_id_', v: 1}");
    }

    private static void collations(Db db) {
        db.create("collated", "collation: {locale: 'fr', strength: 2, numericOrdering: true}");
        db.insert("collated", "{_id: 'a', v: 'x'}", "{_id: 'B', v: 'X'}");
        db.index(
                "collated",
                "{key: {v: 1}, name: 'simple', unique: true, collation: {locale: 'simple'}}",
                "{key: {v: 1}, name: 'inherited'}",
                "{key: {v: 1}, name: 'other', collation: {locale: 'de@collation=phonebook', caseLevel: true}}",
                "{key: {t: 'text'}, name: 'text', collation: {locale: 'simple'}}");
    }

    private static void views(Db db) {
        db.create("z view", "viewOn: 'indexed', pipeline: [{$sort: {z: 1, '2': -1, a: 1, '1': 1}}]");
        db.create("a view on a view", "viewOn: 'z view', pipeline: [{$lookup: {from: 'case', pipeline: [], as: 'c'}}]");
        db.create("collated view", "viewOn: 'collated', pipeline: [], collation: {locale: 'fr'}");
        db.create("view on nothing", "viewOn: 'absent', pipeline: []");
        BsonDocument literal = new BsonDocument("$literal", new BsonDocument("$numberLong", new BsonString("5")));
        db.run(BsonDocument.parse("{create: 'literal', viewOn: 'indexed'}")
                .append("pipeline", new BsonArray(List.of(new BsonDocument("$set", new BsonDocument("v", literal))))));
    }
}
