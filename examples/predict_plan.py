"""Do patterns predict who pays for the plan "pro" better than a user's own tags do? Needs scikit-learn.

A third of the forum's helpers are held out. Their plans are seen only by the final score, and the patterns are mined
without the paths that start at them. In the generated forum, users who help askers on three fields tend to pay.

python examples/predict_plan.py
"""

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import tspmg_neo4j as tspmg


def own_tags(tables):
    """Count for each user the tags of the questions that they answered, and of those that they asked."""
    counts = [table["items"].str.get_dummies().groupby(table["vertex"]).sum() for table in tables]
    return pd.concat([counts[0].add_prefix("answered "), counts[1].add_prefix("asked ")], axis=1).fillna(0)


def score(frames, pays, train, test):
    """Fit on the training users, with a penalty that is chosen among them too. Return the AUC on the others."""
    table = pd.concat([frame.reindex(pays.index) for frame in frames], axis=1)
    shares = make_column_transformer(*((Normalizer("l1"), list(frame.columns)) for frame in frames))
    search = GridSearchCV(LogisticRegression(), {"C": [0.001, 0.01, 0.1]}, scoring="roc_auc", cv=3)
    model = make_pipeline(shares, StandardScaler(with_mean=False), search).fit(table.loc[train], pays[train])
    return roc_auc_score(pays[test], model.decision_function(table.loc[test]))


def main():
    forum = tspmg.datasets.forum()
    (helps,), held = forum.to_frames()
    plans = forum.tables().users.astype({"id": str}).set_index("id")["plan"]
    pays = plans[held[0]["vertex"].unique()] == "pro"
    train, test = train_test_split(list(pays.index), test_size=1 / 3, random_state=0, stratify=pays)

    seen = tspmg.Graph.from_frames([helps[helps["source"].isin(train)]], held)
    found = tspmg.mine(seen, k=300, max_items=1, rank_by="leverage", weighting="paths", distinct_transactions=True)
    patterns, own = tspmg.features(forum, found, at="helper"), own_tags(held)

    print(f"AUC on {len(test)} held-out users, of whom {pays[test].mean():.0%} pay. Guessing gives 0.5.")
    for name, frames in {"own tags": [own], "patterns": [patterns], "both": [own, patterns]}.items():
        print(f"{score(frames, pays, train, test):.3f}  {name}: {sum(frame.shape[1] for frame in frames)} features")


if __name__ == "__main__":
    main()
