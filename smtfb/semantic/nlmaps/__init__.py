"""NLmaps: questions about OpenStreetMap.

`importing` reads an `osm_file` into the tables of `store`, and `database` answers parses from them in these steps:

    query        reads the tree as queries or as a distance
    plan         settles where each query searches, with `places` resolving the names
    selection    finds the objects, by SQL and `geometry`
    evaluation   counts, lists or measures them, which gives an `outcome`
    paging       cuts one page from it, with GeoJSON features

`overpass` writes a planned query in Overpass QL. `statements` puts a parse into words that a layperson can judge.
"""
