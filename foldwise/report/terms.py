"""The field's words, for a reader who has not met them."""

METRICS = {
    "f1_macro": "how well each class is found without false alarms, averaged over the classes",
    "accuracy": "the share of rows that it gets right",
    "balanced_accuracy": "the share of each class that it finds, averaged over the classes",
    "precision_macro": "how often a predicted class is right, averaged over the classes",
    "recall_macro": "the share of each class that it finds, averaged over the classes",
    "f1": "how well the positive class is found without false alarms",
    "precision": "how often it is right when it predicts the positive class",
    "recall": "the share of the positive class that it finds",
    "cost": "the average cost of a row, counted in false alarms",
    "roc_auc": "how often a row of a class is ranked above a row of another; guessing gets 0.5",
    "average_precision": "how far the rows of the positive class are ranked first",
    "log_loss": "a penalty for giving the true class a low probability",
    "rmse": "the typical error in the target's own units, with large errors counting extra",
    "mse": "the average of the squared errors",
    "mae": "the average error in the target's own units",
    "r2": "the share of the target's variation that it explains",
    "rmsle": "the typical error as a ratio; 0.1 is about a tenth too high or low",
}
FEATURES = {
    "target": "To predict",
    "number": "Numbers",
    "category": "Categories",
    "text": "Free text",
    "date": "Dates",
    "group": "Keeps rows together",
}
SET_ASIDE = {
    "identifier": "Unused: only names the row",
    "constant": "Unused: never changes",
    "leak": "Unused: gives the answer away",
    "new": "Unused: not in the first file",
    "ignored": "Unused: ignored",
}
