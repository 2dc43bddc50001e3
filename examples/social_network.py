"""What do the people that someone follows post about? Mines a social network as it is modelled, with no reshaping.

    (:User)-[:FOLLOWS]->(:User)-[:POSTED]->(:Post)-[:TAGGED]->(:Tag)

python examples/social_network.py
"""

import random

from neo4j import GraphDatabase

import tspmg_neo4j as tspmg

FOLLOWS_MOSTLY = {"running": "nutrition", "travel": "photography", "baking": "coffee"}
INTERESTS = [*FOLLOWS_MOSTLY, *FOLLOWS_MOSTLY.values()]
SMALL_TALK = ["weekend", "news", "music", "weather", "work"]

CREATE = """
CALL () { UNWIND $users AS name CREATE (:User {name: name}) }
CALL () {
  UNWIND $follows AS pair
  MATCH (a:User {name: pair[0]}) MATCH (b:User {name: pair[1]})
  CREATE (a)-[:FOLLOWS]->(b)
}
UNWIND $posts AS post
MATCH (author:User {name: post.author})
CREATE (author)-[:POSTED]->(p:Post)
FOREACH (name IN post.tags | MERGE (tag:Tag {name: name}) CREATE (p)-[:TAGGED]->(tag))
"""


def invent_network():
    """Return 120 people with an interest each, and one bot that everybody follows."""
    rng = random.Random(1)
    interest = {f"user{number}": rng.choice(INTERESTS) for number in range(120)}
    follows, posts = [], [{"author": "bot", "tags": ["giveaway"]}] * 500
    for user, own in interest.items():
        admired = [other for other in interest if interest[other] == FOLLOWS_MOSTLY.get(own)]
        follows += [[user, other] for other in ["bot", *rng.sample(admired, min(6, len(admired)))]]
        follows += [[user, other] for other in rng.sample(list(interest), 3)]
        posts += [{"author": user, "tags": rng.sample([own, *rng.sample(SMALL_TALK, 2)], 2)} for _ in range(8)]
    return {"users": ["bot", *interest], "follows": follows, "posts": posts}


def main():
    with tspmg.local_server() as server, GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        driver.execute_query(CREATE, invent_network())
        users = tspmg.connect(driver).view(
            node_labels="User",
            relationship_types="FOLLOWS",
            key_property="name",
            transactions_via="POSTED",
            items_via="TAGGED",
            items_property="name",
        )
        print("Counting every pair of posts, the bot decides the result:")
        for row in tspmg.mine(users, length=1, k=3).rows:
            print("{frequency:7.2%}  {text}".format(**row))

        print("\ndiscover counts each relationship once, and keeps what beats chance:")
        for row in tspmg.discover(users, length=1, k=3).rows:
            print("{frequency:7.2%}  lift {lift:.1f}  {text}".format(**row))


if __name__ == "__main__":
    main()
