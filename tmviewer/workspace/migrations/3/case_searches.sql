-- A logged search stores a serialized SearchRequest. Before, the words of a search by description
-- were kept only in its display title, between quotation marks.
UPDATE case_searches SET record = json_set(
    json_remove(record, '$.recipe'),
    '$.request',
    json_set(
        json_remove(record -> '$.recipe', '$.wording', '$.folder', '$.title'),
        '$.lookup', json(record -> '$.recipe.wording'),
        '$.batch_directory', record ->> '$.recipe.folder',
        '$.description', iif(
            record ->> '$.recipe.by_image' OR record ->> '$.recipe.wording' IS NOT NULL,
            '',
            substr(record ->> '$.recipe.title', 2, length(record ->> '$.recipe.title') - 2)
        )
    )
);
