from foldwise.evaluation import entries
from foldwise.search.folds import Study
from foldwise.search.tuning import Tuning
from foldwise.tasks.stage import stage


@stage("train")
def train(study: Study, tuning: Tuning) -> entries.Entry:
    return entries.train(study, tuning)
