from foldwise.learning import entries
from foldwise.learning.search import Tuning
from foldwise.learning.study import Study
from foldwise.tasks.stage import stage


@stage("train")
def train(study: Study, tuning: Tuning) -> entries.Entry:
    return entries.train(study, tuning)
